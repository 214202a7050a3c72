#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "ui/trend.h"

namespace millrace::ui {

/// One second on the charts.
struct Point {
  /// Counts from 1.
  std::int64_t number = 0;
  Timestamp at;
  /// Records a second.
  double read = 0;
  double dead = 0;
  std::optional<std::int64_t> bytes_left;
  std::optional<double> lag;
  std::optional<double> checkpoint;
  std::int64_t uncommitted_bytes = 0;
  std::int64_t state_in_memory = 0;
  std::int64_t state_on_disk = 0;
};

/// Reads a job's status once a second. Requests are answered from here, so that however many
/// there are, they never wait for the job nor make it wait.
class Monitor {
 public:
  /// The two ends of the last ten seconds.
  struct Recent {
    std::shared_ptr<const Reading> then;
    std::shared_ptr<const Reading> now;

    Trend trend() const { return {*then, *now}; }
  };

  explicit Monitor(std::function<JobStatus()> status);

  /// Nothing until the job has loaded its state.
  std::optional<Recent> recent() const;
  /// Of the last hour, those whose number is above `after`.
  std::vector<Point> points(std::int64_t after) const;

 private:
  void watch(const std::stop_token& stop);
  void record(Reading reading);

  std::function<JobStatus()> status_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const Reading>> readings_;
  std::deque<Point> points_;
  std::jthread thread_;
};

}  // namespace millrace::ui
