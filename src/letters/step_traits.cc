#include "letters/step_traits.h"

#include <algorithm>
#include <initializer_list>

#include "engine/retries.h"

namespace millrace {
namespace {

bool is_one_of(const Step& step, std::initializer_list<std::string_view> types) {
  return std::ranges::contains(types, step.type);
}

/// It makes at most one row of each, from its fields alone. A LookupJoin makes several only as its
/// table says, which a rehearsal sees for itself.
bool is_plain(const Step& step) {
  return is_one_of(step, {"As", "Filter", "Flatten", "LogForTesting", "LookupJoin", "MapToFields",
                          "Partition", "Reshuffle", "StripErrorMetadata", "Unread", "Validate",
                          "ValidateWithSchema", "WindowInto"});
}

}  // namespace

bool keeps_rows_whole(const Step& step) {
  if (step.type == "Sql") return !is_keyed(step);
  return is_plain(step) || is_one_of(step, {"AssignTimestamps", "Deduplicate",
                                            "ExtractWindowingInfo", "Map", "WithKeys"});
}

bool reads_time(const Graph& graph, const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  if (transform == nullptr) return false;
  if (is_deduplicate(step)) return !remembers_for_good(step);
  if (is_one_of(step, {"CoGroupByKey", "Combine", "GroupByKey", "Join", "Sql"})) {
    const Shape& input = graph.shape(step.inputs.front());
    return transform->keyed && (input.grouped || input.windowing.kind != Windowing::Kind::global);
  }
  return !is_plain(step) && step.type != "Explode";
}

}  // namespace millrace
