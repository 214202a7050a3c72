#include "cli/print.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return;
  }
  if (errno == EPIPE) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  throw JobError(message("cannot write to stdout: {}.", std::generic_category().message(errno)));
}

}  // namespace millrace
