#include "cli/memory_watch.h"

#include <algorithm>
#include <chrono>

#include <arrow/util/io_util.h>
#include <mimalloc.h>

#include "base/units.h"
#include "cli/huge_pages.h"
#include "host/pause.h"

namespace millrace {
namespace {

constexpr auto kMeasuringPause = std::chrono::milliseconds(20);

/// Keeps the heap in huge pages as it grows, until half of the budget is used.
class HugePageAllowance {
 public:
  explicit HugePageAllowance(std::int64_t budget) : most_(budget / 2) {
    if (budget < 2 * kGiB) end();
  }

  void adapt(std::int64_t used) {
    if (has_ended_) return;
    if (used > most_) return end();
    if (used < next_look_) return;
    use_huge_pages(true);
    next_look_ = used + kGrowth;
  }

 private:
  /// After this much, there may be another arena.
  static constexpr std::int64_t kGrowth = 128 * kMiB;

  void end() {
    use_huge_pages(false);
    has_ended_ = true;
  }

  std::int64_t most_;
  std::int64_t next_look_ = kGrowth;
  bool has_ended_ = false;
};

void watch_memory(const std::stop_token& ending, std::int64_t budget) {
  const long usual_delay = mi_option_get(mi_option_purge_delay);
  const std::int64_t program = arrow::internal::GetCurrentRSS();
  HugePageAllowance huge_pages(budget);
  // What was kept before then gets spread over part-filled pages and stays, which a small budget
  // has no room for.
  const std::int64_t near = std::min(budget / 10 * 6, budget - 224 * kMiB);
  bool was_near = false;
  while (pause_for(kMeasuringPause, ending)) {
    const std::int64_t used = arrow::internal::GetCurrentRSS() - program;
    huge_pages.adapt(used);
    // Far apart, since state that spills falls by half at each eviction and soon climbs back.
    const bool is_near = used > (was_near ? near / 3 : near);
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
