#pragma once

#include <thread>

#include "engine/runner.h"

namespace millrace {

/// While it lives, it shows a job's progress on a terminal, and stops the job at SIGINT or SIGTERM.
/// A second signal ends the process at once, which loses nothing either.
class Attendant {
 public:
  explicit Attendant(Runner& runner);
  ~Attendant();

 private:
  std::jthread thread_;
};

}  // namespace millrace
