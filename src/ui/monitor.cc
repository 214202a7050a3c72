#include "ui/monitor.h"

#include <algorithm>

#include "host/clock.h"
#include "host/pause.h"

namespace millrace::ui {
namespace {

constexpr std::size_t kReadings = 11;
constexpr std::size_t kPoints = 3600;

Point point_of(const Trend& second) {
  const JobStatus& status = second.now.status;
  Point point{.at = second.now.at,
              .read = second.rate([](const JobStatus& each) { return each.ledger.read(); }),
              .bytes_left = status.bytes_left,
              .lag = second.now.lag(status.watermark),
              .state_in_memory = status.state_in_memory,
              .state_on_disk = status.state_on_disk};
  if (status.vitals.checkpoints > 0) point.checkpoint = seconds(status.vitals.last_checkpoint);
  for (std::size_t id = 0; id < status.vitals.steps.size(); ++id) {
    point.dead += second.rate(id, std::mem_fn(&Account::dead_letters));
    point.uncommitted_bytes += status.vitals.steps[id].uncommitted_bytes;
  }
  return point;
}

}  // namespace

Monitor::Monitor(std::function<JobStatus()> status)
    : status_(std::move(status)), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Monitor::watch(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    JobStatus status = status_();
    const bool loaded = !status.vitals.steps.empty();
    if (loaded) record({system_time(), std::chrono::steady_clock::now(), std::move(status)});
    pause_for(std::chrono::milliseconds(loaded ? 1000 : 50), stop);
  }
}

void Monitor::record(Reading reading) {
  const std::scoped_lock lock(mutex_);
  if (!readings_.empty()) {
    Point point = point_of({*readings_.back(), reading});
    point.number = points_.empty() ? 1 : points_.back().number + 1;
    points_.push_back(point);
  }
  readings_.push_back(std::make_shared<const Reading>(std::move(reading)));
  if (readings_.size() > kReadings) readings_.pop_front();
  // Those from before the sources knew their backlog would hide its trend.
  while (readings_.back()->status.bytes_left && !readings_.front()->status.bytes_left) {
    readings_.pop_front();
  }
  if (points_.size() > kPoints) points_.pop_front();
}

std::optional<Monitor::Recent> Monitor::recent() const {
  const std::scoped_lock lock(mutex_);
  if (readings_.empty()) return std::nullopt;
  return Recent{readings_.front(), readings_.back()};
}

std::vector<Point> Monitor::points(std::int64_t after) const {
  const std::scoped_lock lock(mutex_);
  return {std::ranges::upper_bound(points_, after, {}, &Point::number), points_.end()};
}

}  // namespace millrace::ui
