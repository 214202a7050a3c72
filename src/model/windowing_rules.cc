#include "model/windowing_rules.h"

#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr Duration kLongest = std::chrono::days(36'525);
/// A week by the minute. Each window reads each of its slices, so a lone row costs the square.
constexpr std::int64_t kMostOverlap = 10'080;
constexpr int kMostTriggerNodes = 100;

constexpr auto kWindowNames =
    std::to_array<std::string_view>({"global", "fixed", "sliding", "sessions", "calendar days"});
constexpr auto kTriggerNames =
    std::to_array<std::string_view>({"watermark", "count", "processing_time", "repeatedly", "first",
                                     "all", "each", "or_finally", "early", "late"});

void check_between(Duration value, Duration least, const std::string& setting) {
  if (value > kLongest || value < -kLongest) {
    throw PipelineError(message("`{}` can be at most 100 years.", setting), setting);
  }
  if (value >= least) return;
  throw PipelineError(message(least > Duration::zero() ? "`{}` must be longer than zero."
                                                       : "`{}` cannot be negative.",
                              setting),
                      setting);
}

bool has_right_parts(const Trigger& trigger) {
  switch (trigger.kind) {
    case Trigger::Kind::watermark: return trigger.parts.size() <= 2;
    case Trigger::Kind::count:
    case Trigger::Kind::processing_time: return trigger.parts.empty();
    case Trigger::Kind::first:
    case Trigger::Kind::all:
    case Trigger::Kind::each: return !trigger.parts.empty();
    case Trigger::Kind::or_finally: return trigger.parts.size() == 2;
    default: return trigger.parts.size() == 1;
  }
}

void check_trigger(const Trigger& trigger, bool in_watermark, int& nodes) {
  if (++nodes > kMostTriggerNodes) {
    throw PipelineError(message("a trigger can have at most {} parts.", kMostTriggerNodes),
                        "trigger");
  }
  const std::string name(kTriggerNames[std::to_underlying(trigger.kind)]);
  const bool is_phase = trigger.kind == Trigger::Kind::early || trigger.kind == Trigger::Kind::late;
  if (is_phase != in_watermark || !has_right_parts(trigger)) {
    throw PipelineError(message("the trigger `{}` lacks a part or has a wrong one.", name), name);
  }
  if (trigger.kind == Trigger::Kind::count && trigger.count < 1) {
    throw PipelineError("a trigger's `count` must be at least 1.", name);
  }
  check_between(trigger.delay, Duration::zero(), name);
  for (const Trigger& part : trigger.parts) {
    check_trigger(part, trigger.kind == Trigger::Kind::watermark, nodes);
  }
}

void check_time_zone(const std::string& name) {
  try {
    std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw PipelineError(
        message("there is no time zone `{}`. Use an IANA name, such as Europe/Warsaw.", name),
        name);
  }
}

std::string describe(const Trigger& trigger) {
  std::vector<std::string> parts;
  if (trigger.kind == Trigger::Kind::count) parts.push_back(std::to_string(trigger.count));
  if (trigger.kind == Trigger::Kind::processing_time)
    parts.push_back(format_duration(trigger.delay));
  for (const Trigger& part : trigger.parts) parts.push_back(describe(part));
  return message(parts.empty() ? "{}{}" : "{}({})", kTriggerNames[std::to_underlying(trigger.kind)],
                 join(parts));
}

}  // namespace

void check_windowing(const Windowing& windowing) {
  using enum Windowing::Kind;
  const Windowing::Kind kind = windowing.kind;
  if (kind != global) check_between(windowing.size, Duration{1}, kind == sessions ? "gap" : "size");
  check_between(windowing.allowed_lateness, Duration::zero(), "allowed_lateness");
  check_between(windowing.offset, -kLongest, "offset");
  if ((kind == global || kind == sessions) && windowing.offset != Duration::zero()) {
    throw PipelineError("global and session windows have no `offset`.", "offset");
  }
  if (kind == sliding) {
    check_between(windowing.period, Duration{1}, "period");
    if (windowing.size / windowing.period > kMostOverlap) {
      throw PipelineError(
          message("each row would be in {} windows, and the limit is {}. Use a longer `period`.",
                  format_count(windowing.size / windowing.period), format_count(kMostOverlap)),
          "period");
    }
  }
  if (kind == calendar_days) check_time_zone(windowing.time_zone);
  int nodes = 0;
  if (windowing.trigger) check_trigger(*windowing.trigger, false, nodes);
}

std::string describe(const Windowing& windowing) {
  std::string words(kWindowNames[std::to_underlying(windowing.kind)]);
  const auto mention = [&words](std::string_view pattern, Duration value) {
    if (value != Duration::zero()) words += message(pattern, format_duration(value));
  };
  mention(" {}", windowing.size);
  mention(" every {}", windowing.period);
  mention(" offset {}", windowing.offset);
  if (!windowing.time_zone.empty()) words += " in " + windowing.time_zone;
  mention("; lateness {}", windowing.allowed_lateness);
  return message("{}; trigger {}; {}", words,
                 describe(windowing.trigger.value_or(after_watermark())),
                 windowing.discards ? "discarding" : "accumulating");
}

}  // namespace millrace
