#pragma once

#include <cstdint>
#include <thread>

namespace millrace {

/// The allocator keeps freed memory for a while, which is faster, but can come to as much again as
/// is in use. While this lives, it keeps none whenever the process is near its budget.
class MemoryWatch {
 public:
  explicit MemoryWatch(std::int64_t budget);

 private:
  std::jthread thread_;
};

}  // namespace millrace
