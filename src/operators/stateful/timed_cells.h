#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "operators/stateful/cells.h"
#include "operators/stateful/stateful.h"

namespace millrace {

/// The smallest step of time.
inline constexpr Duration kTick{1};

/// A timer that is set, as its cell stores it.
struct Alarm {
  Timestamp at;
  /// The Moment of its firing.
  Timestamp event_time;
  Timestamp watermark;
  /// How many timers, each set by the last, led to it since the input ended.
  std::uint32_t generation = 0;
  /// It is a processing-time timer that the input's watermark has passed, so it is among the holds.
  bool holding = false;

  /// The output's watermark may not pass this until it has fired.
  Timestamp hold() const { return std::max(event_time, watermark); }

  void encode(std::string& bytes) const;
  static std::optional<Alarm> decode(std::string_view bytes);
};

/// Cells whose timers have meaning.
class TimedCells final : public Cells {
 public:
  /// What a timer that is set now is measured against.
  struct Scene {
    Moment moment;
    /// When the window's state is dropped.
    Timestamp expiry;
    Timestamp now;
    /// The event time that a processing-time timer will fire with.
    Timestamp resumes_at;
    /// The timer that is firing, if one is.
    std::optional<int> firing;
    std::uint32_t generation = 0;
  };
  struct Pending {
    int cell;
    Timestamp time;
  };

  TimedCells(const std::vector<CellKind>& kinds, const Tables& tables);

  std::optional<Alarm> alarm(int cell) { return Alarm::decode(value(cell)); }
  const std::vector<int>& timers(Domain domain) const {
    return timers_[std::to_underlying(domain)];
  }
  bool timers_changed() const;
  /// The timer that fires first.
  std::optional<Pending> first(Domain domain);
  /// The earliest hold of a timer that is not yet `holding`.
  std::optional<Pending> first_hold();

  std::optional<Timestamp> timer(int cell) override {
    return alarm(cell).transform([](const Alarm& set) { return set.at; });
  }
  void set_timer(int cell, Timestamp time) override;
  bool is_firing(int cell) override { return scene.firing == cell; }
  Timestamp timer_base(int cell) override;

  Scene scene;

 private:
  bool is_event_timer(int cell) const;
  std::optional<Pending> earliest(Domain domain, Timestamp (*time_of)(const Alarm&));

  std::array<std::vector<int>, kDomains.size()> timers_;
};

}  // namespace millrace
