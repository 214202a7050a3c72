#pragma once

#include <chrono>
#include <optional>

#include "engine/job_status.h"
#include "engine/retries.h"

namespace millrace::ui {

template <class Rep, class Period>
double seconds(std::chrono::duration<Rep, Period> duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Not one of the two ends of time.
inline bool is_moment(Timestamp time) { return time > kBeginningOfTime && time < kEndOfTime; }

struct Reading {
  Timestamp at;
  /// By a clock that is never set back.
  std::chrono::steady_clock::time_point tick;
  JobStatus status;

  /// How many seconds a watermark is behind the clock.
  std::optional<double> lag(Timestamp watermark) const {
    return is_moment(watermark) ? std::optional(seconds(at - watermark)) : std::nullopt;
  }
};

/// Two readings of a job that has started. They may be the same one.
struct Trend {
  const Reading& then;
  const Reading& now;

  double span() const { return seconds(now.tick - then.tick); }

  /// By how much something grew in each second. `of` takes a JobStatus.
  double rate(const auto& of) const {
    return span() > 0 ? static_cast<double>(of(now.status) - of(then.status)) / span() : 0;
  }
  /// The same, where `of` takes an Account.
  double rate(std::size_t step, const auto& of) const {
    return rate([&](const JobStatus& status) {
      return of(as_it_happened(status.ledger.lines[step].account));
    });
  }

  /// How many threads the step kept at work, the one that commits among them.
  double load(std::size_t step) const {
    return rate([&](const JobStatus& status) {
      return seconds(status.vitals.steps[step].busy + status.vitals.steps[step].committing);
    });
  }
};

}  // namespace millrace::ui
