#include "flink/driver.h"

#include <array>
#include <csignal>
#include <filesystem>
#include <vector>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/hash.h"
#include "base/text.h"
#include "host/disk.h"
#include "host/log.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace::flink {

/// The project's `flink` folder.
EmbeddedFolder java_sources();

namespace {

using arrow::internal::FileDescriptor;

std::string cache_folder() {
  using arrow::internal::GetEnvVar;
  const std::string caches =
      GetEnvVar("XDG_CACHE_HOME").ValueOr(GetEnvVar("HOME").ValueOr(".") + "/.cache");
  return std::filesystem::absolute(GetEnvVar("MILLRACE_CACHE").ValueOr(caches + "/millrace"));
}

/// Returns the path of the script among them.
std::string unpack_java_sources() {
  std::string all;
  for (const EmbeddedFile& source : java_sources()) all += source.text;
  const std::string folder = message("{}/flink-job-{}", cache_folder(), to_hex(hash_bytes(all)));
  if (!local_disk().exists(folder)) {
    const std::string draft = message("{}.{}", folder, random_id());
    for (const auto& [name, text] : java_sources()) {
      const std::string path = message("{}/{}", draft, name);
      local_disk().make_folder(folder_of(path));
      local_disk().replace(path, text);
    }
    std::error_code another_was_first;
    std::filesystem::rename(draft, folder, another_was_first);
    local_disk().remove(draft);
  }
  return folder + "/driver.sh";
}

[[noreturn]] void cannot_start() {
  throw JobError(
      message("cannot start Flink's client: {}.", std::generic_category().message(errno)));
}

/// The ends to read and to write.
std::pair<FileDescriptor, FileDescriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start();
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

}  // namespace

Driver::Driver(const std::string& folder, std::span<const std::string> arguments)
    : log_(folder + "/driver.log"), scratch_(folder + "/scratch") {
  // The workers of a driver that was killed may still be clearing up in it.
  std::error_code in_use;
  std::filesystem::remove_all(scratch_, in_use);
  local_disk().make_folder(scratch_);
  std::vector<std::string> words{"bash", unpack_java_sources(), scratch_};
  words.append_range(arguments);
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const FileDescriptor log(open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  auto [its_input, to] = make_pipe();
  auto [from, its_output] = make_pipe();
  if (log.closed()) cannot_start();
  process_ = fork();
  if (process_ < 0) cannot_start();
  if (process_ == 0) {
    // Out of reach of Ctrl-C, which is to stop the job at a checkpoint.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(its_input.fd(), STDIN_FILENO);
    dup2(its_output.fd(), STDOUT_FILENO);
    dup2(log.fd(), STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(1);
  }
  to_ = std::move(to);
  from_ = std::move(from);
}

Driver::~Driver() {
  // Its whole group, which holds the workers of a local cluster.
  kill(-process_, SIGKILL);
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  std::error_code left_for_the_next_run;
  std::filesystem::remove_all(scratch_, left_for_the_next_run);
}

// If it has gone, listen() will say why.
void Driver::say(std::string_view word) {
  const std::string ended = std::string(word) + '\0';
  std::ignore = arrow::internal::FileWrite(
      to_.fd(), reinterpret_cast<const std::uint8_t*>(ended.data()), std::ssize(ended));
}

Driver::State Driver::listen(Duration longest) {
  pollfd watched{.fd = from_.fd(), .events = POLLIN};
  if (poll(&watched, 1, static_cast<int>(longest / std::chrono::milliseconds(1))) <= 0)
    return state_;
  std::array<char, 4096> piece{};
  const ssize_t count = read(from_.fd(), piece.data(), piece.size());
  if (count <= 0) {
    constexpr std::size_t kShown = 2000;
    const std::string log = local_disk().read(log_);
    throw JobError(message("Flink's client has ended. {} ends with:\n{}", log_,
                           log.substr(log.size() - std::min(log.size(), kShown))));
  }
  unheard_.append(piece.data(), count);
  for (std::size_t end = 0; (end = unheard_.find('\0')) != std::string::npos;) {
    hear(std::string_view(unheard_).substr(0, end));
    unheard_.erase(0, end + 1);
  }
  return state_;
}

void Driver::hear(std::string_view word) {
  const std::string text(word.substr(1));
  switch (word.front()) {
    case 'N': notice(text); break;
    case 'R': state_ = State::ready; break;
    case 'D': state_ = State::done; break;
    case 'P': throw PipelineError(text);
    default: throw JobError(text);
  }
}

}  // namespace millrace::flink
