#pragma once

#include <chrono>
#include <cstdint>

namespace millrace {

using Duration = std::chrono::microseconds;

/// An instant in UTC.
using Timestamp = std::chrono::sys_time<Duration>;

/// These lie far outside the years 1 to 9999, yet adding a window's size cannot overflow.
inline constexpr Timestamp kBeginningOfTime{Duration{-(std::int64_t{1} << 61)}};
inline constexpr Timestamp kEndOfTime{Duration{std::int64_t{1} << 61}};

/// The stretch of event time from `start` up to, but not including, `end`.
struct Window {
  Timestamp start = kBeginningOfTime;
  Timestamp end = kEndOfTime;

  friend auto operator<=>(const Window&, const Window&) = default;
};

inline constexpr Window kGlobalWindow{};

/// When a pane fired, compared with the watermark reaching its window's end.
enum class Timing : std::uint8_t { early, on_time, late };

/// Which of a window's firings a row came from.
struct Pane {
  std::uint32_t index = 0;
  Timing timing = Timing::on_time;
  /// No later pane will come for this key and window.
  bool is_last = true;
  /// The row withdraws an earlier one, because its session has merged into a longer one.
  bool retracts = false;

  friend bool operator==(const Pane&, const Pane&) = default;
};

}  // namespace millrace
