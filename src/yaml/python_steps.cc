#include "yaml/python_steps.h"

#include <algorithm>

#include "base/text.h"

namespace millrace {

bool is_python(const Outline& step) {
  const Config language = step.spec["config"]["language"];
  return language.is_scalar() && to_lower(language.text()) == "python";
}

bool has_python(const Outline& group) {
  return is_python(group) ||
         std::ranges::any_of(group.children, [](const auto& child) { return has_python(*child); });
}

Config with_times_as_text(const Config& source) {
  for (const char* option : {"infer_times", "event_time", "time_zone", "dayfirst"}) {
    if (source[option]) return source;
  }
  return source.with("infer_times", Config::of_text("false", "`infer_times`"));
}

void keep_times_as_text(Outline& group) {
  for (const auto& child : group.children) keep_times_as_text(*child);
  if (group.type != nullptr && group.type->is_source() &&
      std::ranges::contains(group.type->options, "infer_times", &Option::name)) {
    group.spec = group.spec.with("config", with_times_as_text(group.spec["config"]));
  }
}

}  // namespace millrace
