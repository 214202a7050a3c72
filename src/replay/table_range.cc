#include "replay/table_range.h"

#include <algorithm>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "graph/step_facts.h"
#include "model/window_assigner.h"
#include "model/windowing_rules.h"
#include "sql/quote.h"

namespace millrace {
namespace {

[[noreturn]] void refuse_range(const std::string& step, const std::string& why) {
  throw PipelineError(
      message("a range cannot be replayed into `{}`: {}, or leave out --from and --to.", step, why),
      step);
}

/// The first field with a likely name, or else the first TIMESTAMP.
std::string time_field_of(const arrow::Schema& schema, const std::vector<std::string>& likely) {
  std::vector<std::string> times;
  for (const auto& field : schema.fields()) {
    if (field->type()->id() == arrow::Type::TIMESTAMP) times.push_back(field->name());
  }
  const auto found = std::ranges::find_first_of(times, likely);
  if (found != times.end()) return *found;
  return times.empty() ? "" : times.front();
}

std::string wanted_field(bool by_window) {
  return by_window ? "Add `window_start` with ExtractWindowingInfo"
                   : "Keep the source's `event_time` as a TIMESTAMP field";
}

}  // namespace

std::vector<const Step*> holders_before(const Graph& graph, StepId sink) {
  std::vector<const Step*> holders;
  for (const StepId id : graph.ancestors(sink)) {
    const Step& step = graph.steps()[id];
    if (is_keyed(step) && !is_deduplicate(step)) holders.push_back(&step);
  }
  return holders;
}

std::string time_sql(Timestamp time) { return sql::quote_text(format_timestamp(time)); }

TableRange::TableRange(const Graph& graph, StepId sink, Window wanted, const Manifest& stored)
    : step(graph.steps()[sink].name), times(wanted), widened(wanted) {
  for (const Step* holder : holders_before(graph, sink)) {
    if (!groups_by_window(*holder)) continue;
    const Windowing& windowing = graph.shape(holder->inputs.front()).windowing;
    if (windowing.kind == Windowing::Kind::global || windowing.kind == Windowing::Kind::sessions) {
      refuse_range(step, message("the windows of `{}` have no bounds that the range could be "
                                 "widened to. Give it fixed, sliding or calendar windows",
                                 holder->name));
    }
    const auto before = stored.state_layouts.find(holder->name);
    const std::string words = describe(windowing);
    const std::string bounds = message("; {};", words.substr(0, words.find(';')));
    if (before != stored.state_layouts.end() && !before->second.contains(bounds)) {
      refuse_range(step, message("the windows of `{}` have changed, so old and new rows would "
                                 "overlap. Put them back",
                                 holder->name));
    }
    // A calendar day can have 25 hours.
    const bool is_calendar = windowing.kind == Windowing::Kind::calendar_days;
    reach += windowing.size + std::chrono::hours(is_calendar ? 1 : 0);
  }

  const Shape& rows = graph.shape(graph.steps()[sink].inputs.front());
  by_window = rows.grouped;
  std::vector<std::string> likely{"window_start"};
  if (!by_window) {
    likely.clear();
    for (const Step& each : graph.steps()) {
      const auto* read = std::get_if<Step::Read>(&each.work);
      if (read != nullptr) likely.push_back(read->event_time.field);
    }
  }
  field = time_field_of(*rows.schema, likely);
  if (field.empty()) refuse_range(step, "its rows have no time. " + wanted_field(by_window));
  if (!by_window) return;

  WindowAssigner assigner(rows.windowing);
  if (wanted.start != kBeginningOfTime) {
    assigner.for_each(wanted.start,
                      [&](Window window) { times.start = std::min(times.start, window.start); });
    widened.start = times.start;
  }
  if (wanted.end != kEndOfTime) {
    widened.end = std::max(wanted.end, assigner.latest(wanted.end - Duration{1}).end);
  }
}

Batch TableRange::confine(const Batch& rows) const {
  const ArrayPtr column = rows.columns->GetColumnByName(field);
  const auto& values = static_cast<const arrow::TimestampArray&>(*column);
  Rows kept;
  for (const RowId row : rows.rows()) {
    const Timestamp time =
        by_window && rows.windows ? (*rows.windows)[row].start : rows.event_time(row);
    if (values.IsNull(row) || Timestamp(Duration(values.Value(row))) != time) {
      refuse_range(step,
                   message("its field `{}` is not the {} of each row. {}", field,
                           by_window ? "window's start" : "event time", wanted_field(by_window)));
    }
    if (times.start <= time && time < times.end) kept.push_back(row);
  }
  return rows.select(std::move(kept));
}

Rewrite TableRange::rewrite() const {
  std::vector<std::string> bounds;
  const std::string name = sql::quote_name(field);
  if (times.start != kBeginningOfTime) {
    bounds.push_back(message("{} >= {}", name, time_sql(times.start)));
  }
  if (times.end != kEndOfTime) bounds.push_back(message("{} < {}", name, time_sql(times.end)));
  return {join(bounds, " AND "), field};
}

}  // namespace millrace
