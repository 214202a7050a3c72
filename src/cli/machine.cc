#include "cli/machine.h"

#include <algorithm>
#include <fstream>

#include <arrow/util/io_util.h>

#include "host/status.h"

namespace millrace {

// Where a control group sets no limit, its file is missing or starts with the word `max`.

std::int64_t usable_cores() {
  const std::int64_t cores = must(arrow::internal::GetNumAffinityCores());
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) return cores;
  return std::min(cores, (quota + period - 1) / period);
}

std::int64_t usable_memory() {
  std::int64_t bytes = arrow::internal::GetTotalMemoryBytes();
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace millrace
