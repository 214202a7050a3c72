#include "python/interpreter.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::python {

/// The folder `runtime`.
EmbeddedFolder runtime_files();

namespace {

constexpr int kChildSocket = 3;
constexpr const char* kBoot =
    "import json; requests = open(3, 'rb'); modules = json.loads(requests.readline()); "
    "exec(modules['millrace_serve']); serve(requests, modules)";

std::string runtime_modules() {
  std::map<std::string, std::string> modules;
  for (const auto& [file, text] : runtime_files()) {
    modules.emplace(file.substr(0, file.rfind('.')), text);
  }
  return nlohmann::json(modules).dump();
}

/// Returns an error number, or zero.
int spawn_python(const char* program, int socket, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kChildSocket);
  posix_spawn_file_actions_addclosefrom_np(&files, kChildSocket + 1);
  // The job may be reading its own standard input, and writing rows to its standard output.
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  // These often go to a whole group of processes, and the job needs Python to reach a checkpoint.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  sigaddset(&blocked, SIGTERM);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::array<const char*, 5> words{program, "-u", "-c", kBoot, nullptr};
  const int error = posix_spawnp(&child, program, &files, &attributes,
                                 const_cast<char* const*>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

/// A process that answers each line with a line, and ends when its socket closes.
class Interpreter {
 public:
  Interpreter() {
    const char* chosen = std::getenv("MILLRACE_PYTHON");  // NOLINT(concurrency-mt-unsafe)
    const char* program = chosen != nullptr ? chosen : "python3";
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw JobError(message("cannot start Python: {}", std::generic_category().message(errno)));
    }
    const int error = spawn_python(program, ends[1], child_);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    throw PipelineError(
        message("this needs Python, and `{}` does not start: {}. Install Python 3.10 or later, or "
                "set MILLRACE_PYTHON to its path.",
                program, std::generic_category().message(error)));
  }
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() {
    close(socket_);
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  void send_line(const std::string& line) const {
    for (std::string_view rest : {std::string_view(line), std::string_view("\n")}) {
      while (!rest.empty()) {
        rest.remove_prefix(moved(send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL)));
      }
    }
  }

  std::string receive_line() const {
    std::string line;
    std::string block(std::size_t{1} << 16, '\0');
    while (!line.ends_with('\n')) {
      line.append(block, 0, moved(recv(socket_, block.data(), block.size(), 0)));
    }
    line.pop_back();
    return line;
  }

 private:
  static std::size_t moved(ssize_t result) {
    if (result > 0) return result;
    if (result < 0 && errno == EINTR) return 0;
    throw JobError(
        "Python ended in the middle of its work. Its code exited or crashed, or it ran out of "
        "memory.");
  }

  pid_t child_ = 0;
  int socket_ = -1;
};

class Pool {
 public:
  std::unique_ptr<Interpreter> borrow() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      std::unique_ptr<Interpreter> last = std::move(idle_.back());
      idle_.pop_back();
      return last;
    }
    auto started = std::make_unique<Interpreter>();
    started->send_line(runtime_modules());
    return started;
  }

  void give_back(std::unique_ptr<Interpreter> interpreter) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(interpreter));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Interpreter>> idle_;
};

}  // namespace

std::string call(std::string_view module, std::string_view function, std::string_view arguments) {
  static Pool pool;
  std::unique_ptr<Interpreter> interpreter = pool.borrow();
  interpreter->send_line(message(R"(["{}","{}",{}])", module, function, arguments));
  std::string answer = interpreter->receive_line();
  pool.give_back(std::move(interpreter));
  if (!answer.starts_with('!')) return answer;
  throw PipelineError(nlohmann::json::parse(answer.substr(1)).get<std::string>());
}

}  // namespace millrace::python
