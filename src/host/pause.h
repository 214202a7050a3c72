#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "millrace/time.h"

namespace millrace {

/// Sleeps for `length`. Returns false, at once, when the thread is asked to stop.
inline bool pause_for(Duration length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, length,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace millrace
