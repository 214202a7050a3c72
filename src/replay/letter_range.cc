#include "replay/letter_range.h"

#include <algorithm>
#include <limits>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "base/units.h"
#include "millrace/errors.h"
#include "replay/table_range.h"
#include "sql/quote.h"

namespace millrace {
namespace {

constexpr std::int64_t kOpenEnd = std::numeric_limits<std::int64_t>::max();
/// They all go into one statement.
constexpr std::int64_t kMostStretches = 100'000;

}  // namespace

void LetterRange::note(const Batch& rows) {
  if (rows.empty()) return;
  const Origin& origin = *rows.origin;
  const std::scoped_lock lock(mutex_);
  auto [entry, is_first] = stretches_.try_emplace(origin.source);
  std::vector<Stretch>& stretches = entry->second;
  for (const RowId row : rows.rows()) {
    // Records before a source's first time go with that.
    const RecordId record = std::exchange(is_first, false) ? 0 : (*rows.records)[row];
    const std::int64_t position = origin.first_position + origin.records[record].position;
    const bool is_open = !stretches.empty() && stretches.back().last == kOpenEnd;
    const bool is_inside =
        times_.start <= rows.event_time(row) && rows.event_time(row) < times_.end;
    if (is_open && !is_inside) stretches.back().last = position - 1;
    if (is_open || !is_inside) continue;
    stretches.push_back({position, kOpenEnd});
    ++count_;
  }
  if (count_ <= kMostStretches) return;
  throw PipelineError(
      message("the range's records lie scattered over more than {} stretches of the input, too "
              "many to pick out their dead letters. Leave out --from and --to.",
              format_count(kMostStretches)));
}

bool LetterRange::holds(std::string_view source, std::int64_t position) const {
  const auto found = stretches_.find(source);
  if (found == stretches_.end()) return false;
  const auto stretch = std::ranges::lower_bound(found->second, position, {}, &Stretch::last);
  return stretch != found->second.end() && stretch->first <= position;
}

Batch LetterRange::confine(const Batch& letters) const {
  const auto sources =
      std::static_pointer_cast<arrow::StringArray>(letters.columns->GetColumnByName("source"));
  const auto positions =
      std::static_pointer_cast<arrow::Int64Array>(letters.columns->GetColumnByName("position"));
  const std::scoped_lock lock(mutex_);
  Rows kept;
  for (const RowId row : letters.rows()) {
    // After an aggregation a letter has no record, so all such letters are replaced.
    if (sources->IsNull(row) || holds(sources->GetView(row), positions->Value(row))) {
      kept.push_back(row);
    }
  }
  return letters.select(std::move(kept));
}

Rewrite LetterRange::rewrite() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> values;
  for (const auto& [source, stretches] : stretches_) {
    for (const auto& [first, last] : stretches) {
      values.push_back(message("({}, {}, {})", sql::quote_text(source), first, last));
    }
  }
  std::string rows = "source IS NULL";
  if (!values.empty()) {
    rows += message(
        " OR EXISTS (SELECT 1 FROM (VALUES {}) AS stretch(place, low, high) WHERE source = place "
        "AND \"position\" BETWEEN low AND high)",
        join(values));
  }
  if (since_ == kBeginningOfTime) return {rows};
  return {message("failed_at >= {} AND ({})", time_sql(since_), rows)};
}

}  // namespace millrace
