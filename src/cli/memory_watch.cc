#include "cli/memory_watch.h"

#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

#include <arrow/util/io_util.h>
#include <mimalloc.h>
#include <sys/mman.h>

#include "base/units.h"

namespace millrace {
namespace {

constexpr auto kMeasuringPause = std::chrono::milliseconds(20);

/// mimalloc does not say where its arenas are, but no other anonymous mapping is as large.
void advise_arenas(int advice) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (!line.contains(" rw-p 00000000 00:00 0")) continue;
    void* start = nullptr;
    void* end = nullptr;
    std::istringstream range(line);
    (range >> start).ignore() >> end;
    const auto size = static_cast<char*>(end) - static_cast<char*>(start);
    if (size >= 512 * kMiB) madvise(start, size, advice);
  }
}

/// Keyed state is read at random, so with small pages much of a job's time goes to page walks. Huge
/// ones cost a small job more than they save, and waste memory that a tight budget cannot spare.
class HugePages {
 public:
  explicit HugePages(std::int64_t budget) : most_(budget >= 2 * kGiB ? budget / 2 : 0) {}

  void adapt(std::int64_t used) {
    if (used > most_) {
      if (std::exchange(next_advice_, kFirstAdvice) > kFirstAdvice) advise_arenas(MADV_NOHUGEPAGE);
      most_ = 0;
    } else if (used > next_advice_) {
      advise_arenas(MADV_HUGEPAGE);
      // By then there may be another arena.
      next_advice_ = used + 128 * kMiB;
    }
  }

 private:
  static constexpr std::int64_t kFirstAdvice = 48 * kMiB;

  std::int64_t most_;
  std::int64_t next_advice_ = kFirstAdvice;
};

void watch_memory(const std::stop_token& ending, std::int64_t budget) {
  const long usual_delay = mi_option_get(mi_option_purge_delay);
  const std::int64_t program = arrow::internal::GetCurrentRSS();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  HugePages huge_pages(budget);
  bool was_near = false;
  while (!alarm.wait_for(lock, ending, kMeasuringPause, [&] { return ending.stop_requested(); })) {
    const std::int64_t used = arrow::internal::GetCurrentRSS() - program;
    huge_pages.adapt(used);
    const bool is_near = used > budget / 10 * (was_near ? 6 : 8);
    if (is_near == was_near) continue;
    // First, since the allocator no longer looks at what it has kept once it is told to keep none.
    if (is_near) mi_collect(/*force=*/true);
    mi_option_set(mi_option_purge_delay, is_near ? 0 : usual_delay);
    was_near = is_near;
  }
  mi_option_set(mi_option_purge_delay, usual_delay);
}

}  // namespace

MemoryWatch::MemoryWatch(std::int64_t budget) : thread_(watch_memory, budget) {}

}  // namespace millrace
