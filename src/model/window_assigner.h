#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "millrace/windowing.h"

namespace millrace {

/// Finds the windows of an event time. One thread uses it at a time.
class WindowAssigner {
 public:
  /// `windowing` has passed check_windowing().
  explicit WindowAssigner(const Windowing& windowing);

  /// The last window to start at or before `time`. It holds `time`, unless that falls between
  /// sliding windows that are shorter than their period. For sessions, the window before merging.
  Window latest(Timestamp time) {
    switch (kind_) {
      case Windowing::Kind::global: return kGlobalWindow;
      case Windowing::Kind::sessions: return {time, time + size_};
      case Windowing::Kind::calendar_days: return calendar_window(time);
      default: return {period_start(time), period_start(time) + size_};
    }
  }

  /// Visits each window that holds `time`, the earliest first.
  void for_each(Timestamp time, const auto& visit) {
    const Window last = latest(time);
    if (time >= last.end) return;
    const bool slides = kind_ == Windowing::Kind::sliding;
    for (auto back = slides ? (last.end - time - Duration{1}) / period_ : 0; back >= 0; --back) {
      visit(Window{last.start - back * period_, last.end - back * period_});
    }
  }

  /// For sliding windows: the stretch around `time` in which no window starts or ends. There are
  /// at most two in a period, and each window is a run of whole ones.
  Window slice(Timestamp time) const {
    const Timestamp start = period_start(time);
    const Timestamp cut = start + size_ % period_;
    return time < cut ? Window{start, cut} : Window{cut, start + period_};
  }

  /// For sliding windows: the end of the first one that holds `time`.
  Timestamp earliest_end(Timestamp time) const {
    return period_start(time - size_) + period_ + size_;
  }

  /// The watermark at which a window that ends at `end` closes for good.
  Timestamp expiry(Timestamp end) const { return std::min(end + lateness_, kEndOfTime); }

 private:
  Timestamp period_start(Timestamp time) const {
    const Duration into = (time.time_since_epoch() - offset_) % period_;
    return time - (into < Duration::zero() ? into + period_ : into);
  }
  Window calendar_window(Timestamp time);

  Windowing::Kind kind_;
  Duration size_;
  Duration period_;
  Duration offset_;
  Duration lateness_;
  const std::chrono::time_zone* zone_ = nullptr;
  /// Calendar windows by the hour that was last looked up, since asking the zone is slow.
  std::vector<Window> recent_;
};

}  // namespace millrace
