#include "model/window_assigner.h"

namespace millrace {
namespace {

constexpr std::size_t kRecentHours = 256;

}  // namespace

WindowAssigner::WindowAssigner(const Windowing& windowing)
    : kind_(windowing.kind),
      size_(windowing.size),
      period_(kind_ == Windowing::Kind::sliding ? windowing.period : windowing.size),
      offset_(windowing.offset),
      lateness_(windowing.allowed_lateness) {
  if (kind_ == Windowing::Kind::calendar_days) {
    zone_ = std::chrono::locate_zone(windowing.time_zone);
    recent_.assign(kRecentHours, {kEndOfTime, kEndOfTime});
  }
}

Window WindowAssigner::calendar_window(Timestamp time) {
  const auto hour = static_cast<std::size_t>(time.time_since_epoch() / std::chrono::hours(1));
  Window& window = recent_[hour % kRecentHours];
  if (window.start <= time && time < window.end) return window;

  const auto in_utc = [this](Timestamp local) {
    return zone_->to_sys(std::chrono::local_time<Duration>(local.time_since_epoch()),
                         std::chrono::choose::earliest);
  };
  // When the clocks go back across midnight, a repeated time belongs to the day that has begun.
  Timestamp local = period_start(Timestamp(zone_->to_local(time).time_since_epoch()));
  if (time >= in_utc(local + size_)) local += size_;
  return window = {in_utc(local), in_utc(local + size_)};
}

}  // namespace millrace
