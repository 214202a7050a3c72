#include "replay/open_windows.h"

#include <algorithm>
#include <iterator>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "graph/step_facts.h"
#include "millrace/errors.h"
#include "model/window_assigner.h"
#include "replay/table_range.h"

namespace millrace {

Timestamp first_open_time(const Graph& graph, Timestamp watermark) {
  Timestamp first = kEndOfTime;
  for (const Step& step : graph.steps()) {
    if (!groups_by_window(step) || watermark == kEndOfTime) continue;
    const Windowing& windowing = graph.shape(step.inputs.front()).windowing;
    if (watermark == kBeginningOfTime || windowing.kind == Windowing::Kind::global) {
      return kBeginningOfTime;
    }
    const Timestamp time = watermark - windowing.allowed_lateness;
    first = std::min(first, time);
    WindowAssigner(windowing).for_each(
        time, [&](Window window) { first = std::min(first, window.start); });
  }
  return first;
}

void OpenWindows::add_those_at_stake(const Batch& letters, Places& places) const {
  const LetterPlaces all(letters);
  const auto kinds =
      std::static_pointer_cast<arrow::StringArray>(letters.columns->GetColumnByName("kind"));
  for (const RowId row : letters.rows()) {
    const std::optional<RecordPlace> place = all[row];
    // What a sink rejects has no bearing on a window.
    if (!place || kinds->GetView(row) == "rejected") continue;
    if (open_.holds(*place) && !range_.holds(*place))
      places.emplace(place->source, place->position);
  }
}

void OpenWindows::note_letters(const Batch& letters) {
  const std::scoped_lock lock(mutex_);
  add_those_at_stake(letters, failed_);
}

void OpenWindows::check() const {
  Places stored;
  store_.read_letters([&](const ColumnsPtr& letters) { add_those_at_stake({letters}, stored); });
  const std::scoped_lock lock(mutex_);
  Places differing;
  std::ranges::set_symmetric_difference(failed_, stored, std::inserter(differing, differing.end()));
  if (differing.empty()) return;
  const auto& place = *differing.begin();
  throw PipelineError(message(
      "{}:{} lies outside the range, in a window that is still open, and {}. Leave out --to, and "
      "--from too unless it is {} or earlier.",
      place.first, place.second,
      failed_.contains(place) ? "now fails, so it would leave that window with no dead letter"
                              : "now passes, so it would be both in that window and a dead letter",
      from_ == kBeginningOfTime ? "the first event's time" : format_timestamp(from_)));
}

}  // namespace millrace
