#include "flink/channel.h"

#include <filesystem>
#include <thread>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/units.h"
#include "host/status.h"

namespace millrace::flink {
namespace {

constexpr int kRequests = 3;
constexpr int kReplies = 4;

struct Header {
  std::int32_t kind;
  std::int32_t size;
  std::int64_t number;
};

/// The watching thread is about to end the process.
[[noreturn]] void await_the_end() {
  while (true) pause();
}

void receive(void* into, std::int64_t size) {
  const auto got = arrow::internal::FileRead(kRequests, static_cast<std::uint8_t*>(into), size);
  if (must(got) < size) await_the_end();
}

void transmit(const void* from, std::int64_t size) {
  const auto* bytes = static_cast<const std::uint8_t*>(from);
  if (!arrow::internal::FileWrite(kReplies, bytes, size).ok()) await_the_end();
}

}  // namespace

void open_channel(std::string scratch) {
  for (const int end : {kRequests, kReplies}) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    // Only for speed, so it may fail.
    fcntl(end, F_SETPIPE_SZ, kMiB);
  }
  // A thread, since the worker may be deep in a commit or in the user's code.
  std::thread([scratch = std::move(scratch)] {
    pollfd hang_up{.fd = kRequests};
    while (poll(&hang_up, 1, -1) <= 0) {
    }
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
    _exit(0);
  }).detach();
}

Request next_request() {
  Header header{};
  receive(&header, sizeof header);
  Bytes bytes = must(arrow::AllocateBuffer(header.size));
  receive(bytes->mutable_data(), header.size);
  return {static_cast<Request::Kind>(header.kind), header.number, std::move(bytes)};
}

void reply(Reply kind, std::int64_t number, std::string_view bytes) {
  if (!std::in_range<std::int32_t>(bytes.size())) {
    throw_job_error(arrow::Status::CapacityError("the limit is 2 GiB"),
                    "cannot hand Flink a batch");
  }
  const Header header{std::to_underlying(kind), static_cast<std::int32_t>(bytes.size()), number};
  transmit(&header, sizeof header);
  transmit(bytes.data(), header.size);
}

}  // namespace millrace::flink
