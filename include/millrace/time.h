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

/// Why a row withdraws an earlier one.
enum class Retraction : std::uint8_t {
  /// It is that row again, and may have no successor, as when its session has merged.
  vanished,
  /// It is that row again, and its next version follows.
  superseded,
  /// It is the next version, which a step has dropped.
  dropped,
};

/// Which of a window's firings a row came from.
struct Pane {
  std::uint32_t index = 0;
  Timing timing = Timing::on_time;
  /// No later pane will come for this key and window.
  bool is_last = true;
  /// The row withdraws an earlier one, which a table with a key then deletes.
  bool retracts = false;
  Retraction retraction = Retraction::vanished;

  friend bool operator==(const Pane&, const Pane&) = default;
};

}  // namespace millrace
