#include <cctype>
#include <utility>

#include "base/text.h"
#include "operators/grouping/window_into.h"
#include "operators/grouping/windowing_info.h"
#include "yaml/catalogue.h"
#include "yaml/parse_yaml.h"

namespace millrace {
namespace {

Trigger parse_trigger(const Config& config);

Trigger parse_short_trigger(const Config& config) {
  const std::string text = config.text();
  if (text == "watermark") return after_watermark();
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  if (text.empty() || !is_digit(text.front())) {
    config.fail(
        "a trigger is `watermark`, a delay such as `10s`, or a map such as `{count: 100}`.");
  }
  if (is_digit(text.back())) {
    config.fail(message("`{}` could be rows or seconds. Write `{}` or `{}s`.", text,
                        "{count: " + text + "}", text));
  }
  return after_processing_time(config.duration());
}

Trigger parse_trigger_of_kind(const std::string& kind, const Config& value) {
  if (kind == "count") return after_count(value.integer());
  if (kind == "processing_time") return after_processing_time(value.duration());
  if (kind == "repeatedly") return repeatedly(parse_trigger(value));
  using enum Trigger::Kind;
  Trigger trigger{.kind = kind == "first" ? first : kind == "all" ? all : each};
  for (const Config& part : value.items()) trigger.parts.push_back(parse_trigger(part));
  return trigger;
}

Trigger parse_trigger(const Config& config) {
  if (!config.is_map()) return parse_short_trigger(config);
  config.allow_keys({"early", "late", "count", "processing_time", "repeatedly", "first", "all",
                     "each", "or_finally"});
  Trigger trigger = after_watermark();
  std::string kind;
  for (const auto& [key, value, place] : config.entries()) {
    if (key == "or_finally") continue;
    const bool is_phase = key == "early" || key == "late";
    if (!kind.empty() && (!is_phase || trigger.kind != Trigger::Kind::watermark)) {
      place.fail(message(
          "`{}` and `{}` are two triggers. List them under `first`, `all` or `each`.", kind, key));
    }
    kind = key;
    trigger = key == "early"  ? trigger.with_early_firings(parse_trigger(value))
              : key == "late" ? trigger.with_late_firings(parse_trigger(value))
                              : parse_trigger_of_kind(key, value);
  }
  const Config until = config["or_finally"];
  return until ? trigger.or_finally(parse_trigger(until)) : trigger;
}

Windowing parse_windows(const Config& config) {
  using enum Windowing::Kind;
  const auto allow = [&](std::vector<std::string> keys) {
    keys.insert(keys.end(), {"type", "allowed_lateness", "trigger", "accumulation"});
    config.allow_keys(keys);
  };
  switch (config["type"].choice<Windowing::Kind>({{"global", global},
                                                  {"fixed", fixed},
                                                  {"sliding", sliding},
                                                  {"sessions", sessions},
                                                  {"calendar_days", calendar_days}})) {
    case global: allow({}); return global_window();
    case fixed: allow({"size", "offset"}); return fixed_windows(config["size"].duration());
    case sliding:
      allow({"size", "period", "offset"});
      return sliding_windows(config["size"].duration(), config["period"].duration());
    case sessions: allow({"gap"}); return session_windows(config["gap"].duration());
    case calendar_days:
      allow({"time_zone", "days", "offset"});
      return millrace::calendar_days(
          config["time_zone"].text(),
          config["days"] ? static_cast<int>(config["days"].integer_between(1, 36'500)) : 1);
  }
  std::unreachable();
}

/// Beam also takes the map as text.
Config as_map(const Config& windowing) {
  if (!windowing.is_scalar() || !windowing.text().contains(':') || windowing.has_variables())
    return windowing;
  return parse_plain_yaml(std::make_shared<const YamlText>("`windowing`", windowing.text()));
}

Windowing parse_windowing(const Config& config) {
  Windowing windowing = parse_windows(config);
  if (const Config offset = config["offset"]) windowing.offset = offset.duration();
  if (const Config lateness = config["allowed_lateness"]) {
    windowing.allowed_lateness = lateness.duration();
  }
  if (const Config trigger = config["trigger"]) windowing.trigger = parse_trigger(trigger);
  if (const Config mode = config["accumulation"]) {
    windowing.discards = mode.choice<bool>({{"accumulating", false}, {"discarding", true}});
  }
  return windowing;
}

WindowingField windowing_field(std::string name, const Config& info) {
  if (info.text() == "window_object") {
    info.fail("Millrace lacks Beam's `window_object`. Take `window_start` and `window_end`.");
  }
  return {std::move(name), info.text()};
}

std::vector<WindowingField> parse_windowing_fields(const Config& config) {
  std::vector<WindowingField> fields;
  if (config.is_map()) {
    for (const Config::Entry& entry : config.entries()) {
      fields.push_back(windowing_field(entry.key, entry.value));
    }
    return fields;
  }
  for (const Config& info : config.items()) fields.push_back(windowing_field(info.text(), info));
  if (config) return fields;
  for (const char* name : {"timestamp", "window_start", "window_end"})
    fields.push_back({name, name});
  return fields;
}

}  // namespace

void add_window_steps(Catalogue& catalogue) {
  catalogue.add(
      {.name = "WindowInto",
       .summary = "Sets the windows and the trigger of the grouping steps that follow.",
       .options = {{"windowing", Option::Type::any,
                    "`type` and its sizes, `allowed_lateness`, `trigger` and `accumulation`.",
                    kRequired}},
       .build = [](const StepSpec& step) {
         return plan_window_into(step.input(), parse_windowing(as_map(step.config["windowing"])));
       }});
  catalogue.add(
      {.name = "ExtractWindowingInfo",
       .summary = "Adds fields that tell each row's event time, window and pane.",
       .options = {{"fields", Option::Type::any,
                    "A list of what to add, or a map from each new field's name to it. By default "
                    "`timestamp`, `window_start` and `window_end`."}},
       .build = [](const StepSpec& step) {
         return plan_windowing_info(step.input(), parse_windowing_fields(step.config["fields"]));
       }});
}

}  // namespace millrace
