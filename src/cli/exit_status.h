#pragma once

#include <cstdint>
#include <functional>

namespace millrace {

enum class Exit : std::uint8_t {
  done = 0,
  failed = 1,
  /// The pipeline or the command line is wrong.
  refused = 2,
  /// Done, with dead letters that the pipeline did not say where to send.
  stray_dead_letters = 3,
};

/// Runs a command, and turns whatever it throws into a message and an exit status.
int exit_status_of(const std::function<Exit()>& command);

}  // namespace millrace
