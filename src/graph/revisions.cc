// What a sink needs of a step that emits a window more than once.

#include <algorithm>

#include "base/text.h"
#include "graph/graph.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

void check_can_append(const std::string& sink, const Shape& input) {
  if (!input.is_revised()) return;
  throw PipelineError(message(
      "`{}` appends, but {} can emit a window's row more than once, so it would count events "
      "twice. Write to a table with a `key`{}.",
      sink, input.revised_by.empty() ? "a step before it" : message("`{}`", input.revised_by),
      input.retracts ? ""
                     : ", or to keep every version, add `pane_index` with ExtractWindowingInfo "
                       "and write it too"));
}

void check_can_replace(const std::string& sink, const Shape& input) {
  if (input.split_by.empty()) return;
  throw PipelineError(
      message("`{}` emits discarding panes, which add up, but `{}` would keep only the last for "
              "each `key`. Use `accumulation: accumulating`, leave out the `key`, or extract "
              "`pane_index` with ExtractWindowingInfo and add it to the `key`.",
              input.split_by, sink),
      "key");
}

}  // namespace

void Graph::follow_revisions(StepId id) {
  const Sink& sink = *std::get<Step::Write>(steps_[id].work).sink;
  for (const Stream stream : steps_[id].inputs) {
    const Shape& input = shape(stream);
    if (!sink.has_key()) check_can_append(steps_[id].name, input);

    const Sink::Upsert upsert = sink.upsert();
    const auto is_pane = [&](const std::string& field) { return input.is_pane_field(field); };
    if (upsert.key.empty() || std::ranges::any_of(upsert.key, is_pane)) continue;
    check_can_replace(steps_[id].name, input);
    // Where a value decides between rows, an earlier version may be the one that is wanted.
    if (input.loses_versions && !upsert.is_ordered) send_superseded_to(id);
  }
}

void Graph::send_superseded_to(StepId id) {
  Step& step = steps_[id];
  if (const auto* transform = std::get_if<Transform>(&step.work); transform && transform->demands) {
    transform->demands->superseded_rows = true;
  } else if (!std::exchange(step.takes_superseded_rows, true)) {
    for (const Stream input : step.inputs) {
      if (!shape(input).revised_by.empty()) send_superseded_to(input.step);
    }
  }
}

}  // namespace millrace
