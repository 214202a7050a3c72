#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "state/key_index.h"
#include "state/timers.h"

namespace millrace {

/// Reminders to look at entries in memory, earliest first. The entry's own Due is the truth, so a
/// timer that is cleared or put off leaves its reminder here, to be found stale later.
class TimerQueue {
 public:
  struct Reminder {
    Timestamp time;
    Slot slot;

    /// Without a branch, since a heap's are unpredictable.
    friend bool operator>(const Reminder& left, const Reminder& right) {
      const bool later = left.time > right.time;
      const bool tied = left.time == right.time;
      return later | (tied & (left.slot > right.slot));
    }
  };

  void push(Domain domain, Reminder reminder) {
    heap(domain).push_back(reminder);
    std::ranges::push_heap(heap(domain), std::greater{});
  }

  Reminder pop(Domain domain) {
    std::ranges::pop_heap(heap(domain), std::greater{});
    const Reminder first = heap(domain).back();
    heap(domain).pop_back();
    return first;
  }

  Timestamp earliest(Domain domain) { return heap(domain).empty() ? kNever : heap(domain)[0].time; }
  std::size_t size() const { return heaps_[0].size() + heaps_[1].size(); }

 private:
  std::vector<Reminder>& heap(Domain domain) { return heaps_[std::to_underlying(domain)]; }

  std::array<std::vector<Reminder>, kDomains.size()> heaps_;
};

}  // namespace millrace
