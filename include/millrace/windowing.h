#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/time.h"

namespace millrace {

/// When a window's rows are emitted. Triggers are values, made by the functions below:
///
///     after_watermark().with_early_firings(after_processing_time(10s))
///     repeatedly(after_first(after_count(100), after_processing_time(1min)))
///
/// Once a window's trigger has finished, further rows for it become `late` dead letters.
struct Trigger {
  enum class Kind : std::uint8_t {
    watermark,
    count,
    processing_time,
    repeatedly,
    first,
    all,
    each,
    or_finally,
    /// These two are only ever parts of a `watermark`.
    early,
    late,
  };

  Kind kind = Kind::watermark;
  std::int64_t count = 0;
  Duration delay{};
  std::vector<Trigger> parts;

  /// For after_watermark(): also fire whenever `early` does, until the window's end.
  Trigger with_early_firings(Trigger early) const;
  /// For after_watermark(): after the window's end, fire whenever `late` does.
  Trigger with_late_firings(Trigger late) const;
  /// Fires as this does, and for the last time when `until` does.
  Trigger or_finally(Trigger until) const;

  bool operator==(const Trigger& other) const;
};

/// When the watermark reaches the window's end. As the whole trigger, and unless it has late
/// firings of its own, it fires again whenever late rows come.
Trigger after_watermark();
/// Once, on the row that makes `count`.
Trigger after_count(std::int64_t count);
/// Once, `delay` after the first row came, by the clock.
Trigger after_processing_time(Duration delay);
/// Whenever `trigger` fires, starting it afresh each time it finishes.
Trigger repeatedly(Trigger trigger);

/// As soon as any of them would.
template <class... More>
Trigger after_first(Trigger first, More... more) {
  return {.kind = Trigger::Kind::first, .parts = {std::move(first), std::move(more)...}};
}
/// When all of them would.
template <class... More>
Trigger after_all(Trigger first, More... more) {
  return {.kind = Trigger::Kind::all, .parts = {std::move(first), std::move(more)...}};
}
/// As the first does until it finishes, then as the next.
template <class... More>
Trigger after_each(Trigger first, More... more) {
  return {.kind = Trigger::Kind::each, .parts = {std::move(first), std::move(more)...}};
}

/// How the next grouping step divides its rows by event time, and when it emits them:
///
///     fixed_windows(1h).with_allowed_lateness(72h).triggered_by(repeatedly(after_count(100)))
struct Windowing {
  enum class Kind : std::uint8_t { global, fixed, sliding, sessions, calendar_days };

  Kind kind = Kind::global;
  /// A window's length; the gap that ends a session; or 24 hours for each calendar day.
  Duration size{};
  /// How often a sliding window starts.
  Duration period{};
  /// Windows start this long after the Unix epoch, or after local midnight.
  Duration offset{};
  /// For calendar days: "Europe/Warsaw".
  std::string time_zone;
  /// How long past its end, by the watermark, a window still takes rows.
  Duration allowed_lateness{};
  /// after_watermark() if there is none.
  std::optional<Trigger> trigger;
  /// A pane holds only the rows since the last one, rather than all of its window's.
  bool discards = false;

  Windowing with_offset(Duration shift) const;
  Windowing with_allowed_lateness(Duration lateness) const;
  Windowing triggered_by(Trigger when) const;
  Windowing discarding_panes() const;

  friend bool operator==(const Windowing&, const Windowing&) = default;
};

Windowing global_window();
Windowing fixed_windows(Duration size);
Windowing sliding_windows(Duration size, Duration period);
/// A key's rows share a session while they are less than `gap` apart.
Windowing session_windows(Duration gap);
/// From one local midnight to another, so 23 or 25 hours long when the clocks change.
Windowing calendar_days(std::string time_zone, int days = 1);

// Inline, so that code which only compares two windowings need not link the model.
inline bool Trigger::operator==(const Trigger& other) const {
  return kind == other.kind && count == other.count && delay == other.delay && parts == other.parts;
}

}  // namespace millrace
