#include "letters/step_traits.h"

#include <algorithm>
#include <initializer_list>

#include "engine/retries.h"

namespace millrace {
namespace {

bool is_one_of(const Step& step, std::initializer_list<std::string_view> types) {
  return std::ranges::contains(types, step.type);
}

}  // namespace

bool is_keyed(const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  return transform != nullptr && transform->keyed;
}

bool keeps_rows_whole(const Step& step) {
  if (step.type == "Sql") return !is_keyed(step);
  // A LookupJoin makes several only as its table says, which a rehearsal sees for itself.
  return is_one_of(step, {"As", "AssignTimestamps", "Deduplicate", "ExtractWindowingInfo", "Filter",
                          "Flatten", "LookupJoin", "Map", "MapToFields", "Partition", "Validate",
                          "WindowInto", "WithKeys"});
}

bool reads_time(const Graph& graph, const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  if (transform == nullptr) return false;
  if (step.type == "Deduplicate") return !remembers_for_good(step);
  if (is_one_of(step, {"CoGroupByKey", "Combine", "GroupByKey", "Join", "Sql"})) {
    const Shape& input = graph.shape(step.inputs.front());
    return transform->keyed && (input.grouped || input.windowing.kind != Windowing::Kind::global);
  }
  return !is_one_of(step, {"As", "Explode", "Filter", "Flatten", "LookupJoin", "MapToFields",
                           "Partition", "Unread", "Validate", "WindowInto"});
}

std::vector<StepId> descendants(const Graph& graph, StepId step) {
  std::vector<StepId> found{step};
  for (StepId id = step + 1; id < std::ssize(graph.steps()); ++id) {
    const auto is_found = [&](Stream input) { return std::ranges::contains(found, input.step); };
    if (std::ranges::any_of(graph.steps()[id].inputs, is_found)) found.push_back(id);
  }
  return found;
}

}  // namespace millrace
