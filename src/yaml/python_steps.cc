#include "yaml/python_steps.h"

#include <algorithm>

#include "base/text.h"
#include "host/disk.h"

namespace millrace {
namespace {

bool is_python(const Outline& step) {
  const Config language = step.spec["config"]["language"];
  return language.is_scalar() && to_lower(language.text()) == "python";
}

/// A function in a file is `{path, name}`, wherever an expression can be.
std::string code_named_in(const Config& value) {
  if (!value.is_map()) return "";
  if (value["path"].is_scalar() && value["name"] && local_disk().exists(value["path"].text())) {
    return local_disk().read(value["path"].text());
  }
  std::string code;
  for (const Config::Entry& entry : value.entries()) code += code_named_in(entry.value);
  return code;
}

}  // namespace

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

std::string python_in_files(const Outline& group) {
  std::string code = is_python(group) ? code_named_in(group.spec["config"]) : "";
  for (const auto& child : group.children) code += python_in_files(*child);
  return code;
}

}  // namespace millrace
