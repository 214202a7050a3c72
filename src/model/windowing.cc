#include "millrace/windowing.h"

#include "millrace/errors.h"

namespace millrace {
namespace {

Trigger with_firings(Trigger trigger, Trigger::Kind phase, Trigger firings) {
  if (trigger.kind != Trigger::Kind::watermark) {
    throw PipelineError("only after_watermark() can have early and late firings.");
  }
  std::erase_if(trigger.parts, [phase](const Trigger& part) { return part.kind == phase; });
  const auto place = phase == Trigger::Kind::early ? trigger.parts.begin() : trigger.parts.end();
  trigger.parts.insert(place, {.kind = phase, .parts = {std::move(firings)}});
  return trigger;
}

template <class Member, class Value>
Windowing with(Windowing windowing, Member member, Value value) {
  windowing.*member = std::move(value);
  return windowing;
}

}  // namespace

Trigger Trigger::with_early_firings(Trigger early) const {
  return with_firings(*this, Kind::early, std::move(early));
}

Trigger Trigger::with_late_firings(Trigger late) const {
  return with_firings(*this, Kind::late, std::move(late));
}

Trigger Trigger::or_finally(Trigger until) const {
  return {.kind = Kind::or_finally, .parts = {*this, std::move(until)}};
}

Trigger after_watermark() { return {}; }

Trigger after_count(std::int64_t count) { return {.kind = Trigger::Kind::count, .count = count}; }

Trigger after_processing_time(Duration delay) {
  return {.kind = Trigger::Kind::processing_time, .delay = delay};
}

Trigger repeatedly(Trigger trigger) {
  return {.kind = Trigger::Kind::repeatedly, .parts = {std::move(trigger)}};
}

Windowing Windowing::with_offset(Duration shift) const {
  return with(*this, &Windowing::offset, shift);
}

Windowing Windowing::with_allowed_lateness(Duration lateness) const {
  return with(*this, &Windowing::allowed_lateness, lateness);
}

Windowing Windowing::triggered_by(Trigger when) const {
  return with(*this, &Windowing::trigger, std::move(when));
}

Windowing Windowing::discarding_panes() const { return with(*this, &Windowing::discards, true); }

Windowing global_window() { return {}; }

Windowing fixed_windows(Duration size) { return {.kind = Windowing::Kind::fixed, .size = size}; }

Windowing sliding_windows(Duration size, Duration period) {
  return {.kind = Windowing::Kind::sliding, .size = size, .period = period};
}

Windowing session_windows(Duration gap) { return {.kind = Windowing::Kind::sessions, .size = gap}; }

Windowing calendar_days(std::string time_zone, int days) {
  return {.kind = Windowing::Kind::calendar_days,
          .size = std::chrono::days(days),
          .time_zone = std::move(time_zone)};
}

}  // namespace millrace
