#include "operators/grouping/partial_panes.h"

#include <algorithm>

#include "base/text.h"
#include "millrace/errors.h"
#include "model/trigger_machine.h"

namespace millrace {
namespace {

bool is_grouping(const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  return transform != nullptr && transform->last_pane_is_read != nullptr;
}

bool emits_partial_panes(const Graph& graph, const Step& grouping) {
  Windowing windowing = graph.shape(grouping.inputs.front()).windowing;
  if (!grouping.outputs.front().shape.can_be_late) windowing.allowed_lateness = {};
  return windowing.discards && TriggerMachine(windowing).fires_again();
}

}  // namespace

void check_key_keeps_panes(const Graph& graph, StepId sink, std::span<const std::string> key) {
  const auto names_pane = [](const std::string& field) { return to_lower(field).contains("pane"); };
  if (key.empty() || std::ranges::any_of(key, names_pane)) return;
  std::vector<Stream> upstream = graph.steps()[sink].inputs;
  for (std::size_t next = 0; next < upstream.size(); ++next) {
    if (!graph.shape(upstream[next]).grouped) continue;
    const Step& step = graph.steps()[upstream[next].step];
    if (!is_grouping(step)) {
      for (const Stream input : step.inputs) {
        if (!std::ranges::contains(upstream, input)) upstream.push_back(input);
      }
    } else if (emits_partial_panes(graph, step)) {
      throw PipelineError(
          message("`{}` emits discarding panes, which add up, but `{}` would keep only the last "
                  "for each `key`. Use `accumulation: accumulating`, leave out the `key`, or "
                  "extract `pane_index` with ExtractWindowingInfo and add it to the `key`.",
                  step.name, graph.steps()[sink].name),
          "key");
    }
  }
}

}  // namespace millrace
