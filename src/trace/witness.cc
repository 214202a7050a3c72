#include "trace/witness.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/hash.h"
#include "base/text.h"
#include "data/json_text.h"
#include "graph/step_facts.h"
#include "millrace/errors.h"
#include "operators/rows/conditions.h"

namespace millrace {
namespace {

std::int64_t position_of(const Batch& batch, RowId row) {
  return batch.origin->first_position + batch.origin->records[(*batch.records)[row]].position;
}

std::string_view raw_of(const Batch& batch, RowId row) {
  return batch.origin->records[(*batch.records)[row]].raw;
}

Witness::Place place_of(const Batch& batch, RowId row) {
  return {batch.origin->source, position_of(batch, row), hash_bytes(raw_of(batch, row))};
}

std::string text_in(const Batch& batch, const char* field, RowId row) {
  std::string text;
  write_plain_value(*batch.columns->GetColumnByName(field), row, text);
  return text;
}

FieldTexts fields_of(const arrow::RecordBatch& columns, RowId row) {
  FieldTexts fields;
  for (int field = 0; field < columns.num_columns(); ++field) {
    write_json_value(*columns.column(field), row,
                     fields.emplace_back(columns.column_name(field), "").second);
  }
  return fields;
}

}  // namespace

Witness::Witness(const Graph& graph, TraceQuery query) : graph_(graph), query_(std::move(query)) {
  std::vector<std::string> complaints;
  for (StepId id = 0; !query_.where.empty() && id < std::ssize(graph.steps()); ++id) {
    if (!is_source(graph.steps()[id])) continue;
    try {
      const sql::Expressions condition(graph.shape({id}).schema, {query_.where});
      condition.require_conditions("it");
      conditions_.emplace(id, condition);
    } catch (const PipelineError& error) {
      complaints.push_back(message("for `{}`, {}", graph.steps()[id].name, error.what()));
    }
  }
  if (complaints.empty() || !conditions_.empty()) return;
  throw PipelineError("--where must be a condition on the fields of a source, but " +
                      join(complaints, "\n"));
}

void Witness::see(Stream stream, const Batch& rows) { note(stream.step, stream.port, rows); }

void Witness::see_dead_letters(const Batch& letters) {
  // A batch of letters is all from one step.
  const std::string name = text_in(letters, "step", letters.rows().front());
  const auto step = std::ranges::find(graph_.steps(), name, &Step::name);
  note(static_cast<StepId>(step - graph_.steps().begin()), std::nullopt, letters);
}

void Witness::note(StepId step, std::optional<int> port, const Batch& rows) {
  if (!rows.origin) return;
  const bool are_letters = !port || port == graph_.steps()[step].error_port;
  const std::scoped_lock lock(mutex_);
  if (is_source(graph_.steps()[step])) find_matches(step, !are_letters, rows);

  std::set<std::int64_t> positions;
  for (const auto& [place, trail] : trails_) {
    if (place.source == rows.origin->source) positions.insert(place.position);
  }
  if (positions.empty()) return;
  for (const RowId row : rows.rows()) {
    if (!positions.contains(position_of(rows, row))) continue;
    const auto trail = trails_.find(place_of(rows, row));
    if (trail == trails_.end()) continue;
    trail->second.sightings.push_back({.step = step,
                                       .port = port,
                                       .fields = fields_of(*rows.columns, row),
                                       .event_time = rows.event_time(row),
                                       .kind = are_letters ? text_in(rows, "kind", row) : "",
                                       .reason = are_letters ? text_in(rows, "reason", row) : ""});
  }
}

void Witness::find_matches(StepId source, bool are_rows, const Batch& batch) {
  Rows rows(std::from_range, batch.rows());
  if (!query_.where.empty()) {
    const auto condition = conditions_.find(source);
    if (!are_rows || condition == conditions_.end()) return;
    const sql::Evaluated evaluated = condition->second.evaluate(batch);
    rows = rows_where(evaluated.values, rows);
    std::erase_if(rows, [&](RowId row) {
      return std::ranges::binary_search(evaluated.failures, row, {}, &Rejection::row);
    });
  }
  for (const RowId row : rows) {
    const std::string_view raw = raw_of(batch, row);
    if (!raw.contains(query_.contains)) continue;
    ++matches_;
    // Chunks come in any order, so the first by place are kept, and not the first to come.
    const Place place = place_of(batch, row);
    if (trails_.size() == query_.limit && place > trails_.rbegin()->first) continue;
    trails_.try_emplace(place, source,
                        raw.data() == nullptr ? std::nullopt : std::optional<std::string>(raw));
    if (trails_.size() > query_.limit) trails_.erase(std::prev(trails_.end()));
  }
}

}  // namespace millrace
