#include "io/files/byte_stream.h"

#include <algorithm>
#include <array>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/files/bucket.h"
#include "io/files/object_file.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

using File = std::shared_ptr<arrow::io::RandomAccessFile>;

std::string read_at(const File& file, std::int64_t offset, std::int64_t size,
                    const std::string& path) {
  return must(file->ReadAt(offset, size), message("cannot read {}", path))->ToString();
}

class PlainStream final : public ByteStream {
 public:
  PlainStream(File file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::size_t read(std::span<char> out) override {
    const std::int64_t count =
        must(file_->ReadAt(offset_, std::ssize(out), out.data()), message("cannot read {}", path_));
    // Had the file been cut and written again, these bytes would belong to another text.
    if (read_at(file_, offset_ - std::ssize(last_), std::ssize(last_), path_) != last_) {
      throw FileChanged(path_);
    }
    last_.append_range(out.first(count).last(std::min(count, kKiB)));
    last_.erase(0, std::max<std::int64_t>(std::ssize(last_) - kKiB, 0));
    offset_ += count;
    at_end_ = count < std::ssize(out);
    return count;
  }

  void skip(std::int64_t count) override {
    offset_ += count;
    last_.clear();
  }
  bool at_end() const override { return at_end_; }
  std::int64_t stored_offset() const override { return offset_; }

 private:
  File file_;
  std::string path_;
  std::int64_t offset_ = 0;
  std::string last_;
  bool at_end_ = false;
};

class PackedStream final : public ByteStream {
 public:
  PackedStream(File file, const std::string& path, arrow::Compression::type packing)
      : doing_(message("cannot unpack {}", shown_name(path))),
        file_(std::move(file)),
        codec_(must(arrow::util::Codec::Create(packing))) {
    must(file_->Seek(0), doing_);
    unpacked_ = must(arrow::io::CompressedInputStream::Make(codec_.get(), file_), doing_);
  }

  std::size_t read(std::span<char> out) override {
    const std::int64_t count = must(unpacked_->Read(std::ssize(out), out.data()), doing_);
    at_end_ = count < std::ssize(out);
    unpacked_bytes_ += count;
    if (unpacked_bytes_ > std::max(kAlwaysUnpacked, kMostExpansion * stored_offset())) {
      throw JobError(
          message("{}: it swells to over {} times its size, as a compression bomb does. If it is "
                  "sound, unpack it first.",
                  doing_, kMostExpansion));
    }
    return count;
  }

  bool at_end() const override { return at_end_; }
  std::int64_t stored_offset() const override { return must(file_->Tell(), doing_); }

 private:
  /// Logs and exports shrink 5 to 50 times, and one byte repeated 1,000 times or more.
  static constexpr std::int64_t kMostExpansion = 500;
  static constexpr std::int64_t kAlwaysUnpacked = 64 * kMiB;

  std::string doing_;
  File file_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> unpacked_;
  std::int64_t unpacked_bytes_ = 0;
  bool at_end_ = false;
};

class PipeStream final : public ByteStream {
 public:
  explicit PipeStream(std::string path)
      : path_(std::move(path)),
        pipe_(path_ == kStandardInput ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (pipe_.closed()) fail();
  }

  std::size_t read(std::span<char> out) override {
    // Long enough for a busy writer to fill the pipe again, too short for anyone to notice.
    constexpr auto kPatience = std::chrono::milliseconds(10);
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    std::size_t filled = 0;
    pollfd waiting{.fd = pipe_.fd(), .events = POLLIN};
    while (filled < out.size() && !at_end_ && std::chrono::steady_clock::now() < deadline &&
           poll(&waiting, 1, kPatience.count()) > 0) {
      const ssize_t count = ::read(pipe_.fd(), out.data() + filled, out.size() - filled);
      if (count < 0 && errno != EINTR && errno != EAGAIN) fail();
      at_end_ = count == 0;
      filled += std::max<ssize_t>(count, 0);
    }
    return filled;
  }

  bool at_end() const override { return at_end_; }
  std::int64_t stored_offset() const override { return 0; }

 private:
  [[noreturn]] void fail() const {
    const std::string cause = std::generic_category().message(errno);
    throw JobError(message("cannot read {}: {}", shown_name(path_), cause));
  }

  std::string path_;
  arrow::internal::FileDescriptor pipe_;
  bool at_end_ = false;
};

}  // namespace

FileChanged::FileChanged(const std::string& path)
    : JobError(message("{} has changed since this job began to read it. Put it back as it was to "
                       "resume, or start a new run with --fresh.",
                       shown_name(path))) {}

void ByteStream::skip(std::int64_t count) {
  std::string scratch(std::min(count, kMiB), '\0');
  while (count > 0 && !at_end()) {
    count -= static_cast<std::int64_t>(read(std::span(scratch).first(std::min(count, kMiB))));
  }
}

File open_stored(const std::string& path) {
  try {
    if (is_object_path(path)) return open_object(path);
    return local_disk().open(path == kStandardInput ? "/dev/stdin" : path);
  } catch (const Unavailable&) {
    throw;
  } catch (const JobError&) {
    if (!status_of(path)) throw FileChanged(path);
    throw;
  }
}

std::unique_ptr<ByteStream> open_stream(const FileStatus& file) {
  if (file.is_pipe) return std::make_unique<PipeStream>(file.path);
  File stored = open_stored(file.path);
  const std::string signature = read_at(stored, 0, 4, file.path);
  if (signature.starts_with("\x1F\x8B")) {
    return std::make_unique<PackedStream>(std::move(stored), file.path, arrow::Compression::GZIP);
  }
  if (signature == "\x28\xB5\x2F\xFD") {
    return std::make_unique<PackedStream>(std::move(stored), file.path, arrow::Compression::ZSTD);
  }
  return std::make_unique<PlainStream>(std::move(stored), file.path);
}

std::uint64_t fingerprint_of(const std::string& path, std::int64_t size) {
  constexpr std::int64_t kBlock = 64 * kKiB;
  constexpr std::int64_t kSampledBlocks = 32;
  const File file = open_stored(path);
  const std::int64_t step = size <= kHashedWhole ? kBlock : size / kSampledBlocks;
  const std::string doing = message("cannot read {}", path);
  std::array<char, kBlock> block;
  std::string hashes;
  ByteWriter out(hashes);
  out.fixed(size);
  // In order, so that an object takes few requests.
  for (std::int64_t end = (size - 1) % step + 1; 0 < end && end <= size; end += step) {
    const std::int64_t start = end <= step ? 0 : end - kBlock;
    const std::int64_t count =
        must(file->ReadAt(start, std::min(kBlock, end - start), block.data()), doing);
    out.fixed(hash_bytes({block.data(), static_cast<std::size_t>(count)}));
  }
  return hash_bytes(hashes);
}

}  // namespace millrace
