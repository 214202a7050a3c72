#include "letters/from_element.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/json_rows.h"
#include "host/status.h"
#include "letters/rehearsal.h"
#include "letters/step_traits.h"

namespace millrace {
namespace {

/// Why no element can go back into the step, if none can.
std::optional<std::string> obstacle_at(const Graph& graph, StepId target, const Letter& letter) {
  const Step& step = graph.steps()[target];
  if (is_keyed(step) && !letter.source) return "it may stand for a group, and not for one row";
  if (is_keyed(step) && step.inputs.size() > 1) return "it does not say which input it came by";
  const auto* read = std::get_if<Step::Read>(&step.work);
  bool lacks_time =
      read != nullptr && read->source->has_event_times() && read->event_time.field.empty();
  for (const Stream input : step.inputs) {
    const Shape& shape = graph.shape(input);
    if (shape.is_revised()) return "a later pane may have replaced it";
    lacks_time |= shape.has_event_time || shape.grouped;
  }
  return lacks_time ? need_of_time(graph, descendants(graph, target)) : std::nullopt;
}

/// The rows of the letters that still have an obstacle and whose elements fit, which lose it.
Batch parse_elements(Alike letters, const SchemaPtr& schema, std::vector<std::string>& obstacles) {
  std::vector<std::string> objects;
  for (const Returning& each : letters) {
    objects.push_back(each.edit.element.value_or(*each.letter.element));
  }
  const Decoded decoded = decode_json_objects(std::move(objects), schema);
  for (const Rejection& failure : decoded.failures) {
    std::string& obstacle = obstacles[failure.row];
    if (!obstacle.empty()) obstacle = "its `element` does not fit the step: " + failure.reason;
  }

  arrow::ArrayVector columns = decoded.columns->columns();
  // The types can differ in which of their members are required.
  for (int field = 0; field < schema->num_fields(); ++field) {
    columns[field] = must(columns[field]->View(schema->field(field)->type()));
  }
  const Batch rows{
      .columns = arrow::RecordBatch::Make(schema, decoded.columns->num_rows(), columns),
      .records = share(decoded.records)};
  Rows kept;
  for (const RowId row : rows.rows()) {
    const RecordId index = decoded.records[row];
    std::string json;
    write_json_row(*rows.columns, row, json);
    const bool fits = letters[index].edit.element || json == letters[index].letter.element;
    if (!fits || obstacles[index].empty()) continue;
    obstacles[index].clear();
    kept.push_back(row);
  }
  return rows.take(kept);
}

}  // namespace

Rebuilt restore_elements(const Graph& graph, StepId target, Alike letters) {
  if (auto obstacle = obstacle_at(graph, target, letters.front().letter)) {
    return std::unexpected(*std::move(obstacle));
  }
  const Step& step = graph.steps()[target];
  Returned returned{.obstacles = std::vector<std::string>(
                        letters.size(),
                        "the step now takes other fields than its `element` has. Edit that, or use "
                        "`millrace replay`")};
  if (step.inputs.empty()) {
    const Batch rows = parse_elements(letters, graph.shape({target}).schema, returned.obstacles);
    Decoded decoded{.columns = rows.columns, .origin = origin_of(letters)};
    const std::vector<Origin::Record> all = std::exchange(decoded.origin.records, {});
    for (const RecordId record : *rows.records) {
      decoded.records.push_back(decoded.origin.records.size());
      decoded.origin.records.push_back(all[record]);
    }
    returned.retry.settled = yield_of_source(graph, target, std::move(decoded));
  }
  for (int input = 0; input < std::ssize(step.inputs); ++input) {
    Batch rows =
        parse_elements(letters, graph.shape(step.inputs[input]).schema, returned.obstacles);
    if (letters.front().letter.source) {
      rows.origin = std::make_shared<const Origin>(origin_of(letters));
    } else {
      rows.records = nullptr;
    }
    if (!rows.empty()) returned.retry.rows.emplace_back(input, std::move(rows));
  }
  return returned;
}

}  // namespace millrace
