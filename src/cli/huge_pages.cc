#include "cli/huge_pages.h"

#include <fstream>
#include <sstream>
#include <string>

#include <sys/mman.h>

#include "base/units.h"

namespace millrace {

// mimalloc does not say where its arenas are, but no other anonymous mapping is as large.
void use_huge_pages(bool wanted) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (!line.contains(" rw-p 00000000 00:00 0")) continue;
    void* start = nullptr;
    void* end = nullptr;
    std::istringstream range(line);
    (range >> start).ignore() >> end;
    const auto size = static_cast<char*>(end) - static_cast<char*>(start);
    if (size >= 512 * kMiB) madvise(start, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  }
}

}  // namespace millrace
