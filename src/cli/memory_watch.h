#pragma once

#include <cstdint>
#include <thread>

namespace millrace {

/// While this lives, the allocator trades memory for speed only as far as the budget allows: it
/// uses huge pages while there is ample room, and keeps no freed memory when near the budget.
class MemoryWatch {
 public:
  explicit MemoryWatch(std::int64_t budget);

 private:
  std::jthread thread_;
};

}  // namespace millrace
