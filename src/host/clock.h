#pragma once

#include <functional>

#include "millrace/time.h"

namespace millrace {

/// The time of day. Tests pass one that they move themselves.
using Clock = std::function<Timestamp()>;

inline Timestamp system_time() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

}  // namespace millrace
