#include "cli/exit_status.h"

#include <csignal>
#include <utility>

#include "base/text.h"
#include "host/log.h"
#include "millrace/errors.h"

namespace millrace {

int exit_status_of(const std::function<Exit()>& command) {
  // So that a closed pipe or a file too large is an error of the write, with a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return std::to_underlying(command());
  } catch (const PipelineError& error) {
    notice(message("error: {}", error.what()));
    return std::to_underlying(Exit::refused);
  } catch (const std::exception& error) {
    notice(message("error: {}", error.what()));
    return std::to_underlying(Exit::failed);
  }
}

}  // namespace millrace
