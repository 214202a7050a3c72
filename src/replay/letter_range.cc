#include "replay/letter_range.h"

#include <algorithm>
#include <limits>
#include <ranges>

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

[[noreturn]] void refuse_repeats(std::string_view source) {
  throw PipelineError(
      message("each run of the job numbered the records of {} anew, so the range's dead letters "
              "cannot be told from the others. Widen the range to all their records.",
              source));
}

}  // namespace

LetterPlaces::LetterPlaces(const Batch& letters)
    : sources_(letters.columns->GetColumnByName("source")),
      positions_(letters.columns->GetColumnByName("position")) {}

std::optional<RecordPlace> LetterPlaces::operator[](RowId row) const {
  if (sources_->IsNull(row)) return std::nullopt;
  return RecordPlace{static_cast<const arrow::StringArray&>(*sources_).GetView(row),
                     static_cast<const arrow::Int64Array&>(*positions_).Value(row)};
}

void LetterRange::note(const Batch& rows) {
  if (rows.empty()) return;
  const Origin& origin = *rows.origin;
  const std::scoped_lock lock(mutex_);
  auto& [runs, last_position] = sources_[origin.source];
  bool is_first =
      runs.empty() || origin.first_position + origin.records.front().position <= last_position;
  last_position = origin.first_position + origin.records.back().position;
  Stretches& stretches = is_first ? runs.emplace_back() : runs.back();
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

bool LetterRange::holds(RecordPlace place) const {
  const auto [source, position] = place;
  const std::scoped_lock lock(mutex_);
  const auto found = sources_.find(source);
  if (found == sources_.end()) return false;
  const std::vector<Stretches>& runs = found->second.runs;
  const auto holding = std::ranges::count_if(runs, [&](const Stretches& stretches) {
    const auto stretch = std::ranges::lower_bound(stretches, position, {}, &Stretch::last);
    return stretch != stretches.end() && stretch->first <= position;
  });
  if (holding == 0 || holding == std::ssize(runs)) return holding > 0;
  refuse_repeats(source);
}

void LetterRange::check(const LetterStore* store) const {
  std::unique_lock lock(mutex_);
  const auto repeating = std::ranges::find_if(
      sources_, [](const auto& source) { return source.second.runs.size() > 1; });
  if (repeating == sources_.end()) return;
  if (store == nullptr) refuse_repeats(repeating->first);
  lock.unlock();
  store->read_letters([&](const ColumnsPtr& columns) {
    const auto times =
        std::static_pointer_cast<arrow::TimestampArray>(columns->GetColumnByName("failed_at"));
    const Batch letters{columns};
    Rows replaceable;
    for (const RowId row : letters.rows()) {
      if (Timestamp(Duration(times->Value(row))) >= since_) replaceable.push_back(row);
    }
    std::ignore = confine(letters.select(std::move(replaceable)));
  });
}

Batch LetterRange::confine(const Batch& letters) const {
  const LetterPlaces places(letters);
  Rows kept;
  for (const RowId row : letters.rows()) {
    const std::optional<RecordPlace> place = places[row];
    // After an aggregation a letter has no record, so all such letters are replaced.
    if (!place || holds(*place)) kept.push_back(row);
  }
  return letters.select(std::move(kept));
}

Rewrite LetterRange::rewrite() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> values;
  for (const auto& [source, noted] : sources_) {
    for (const auto& [first, last] : noted.runs | std::views::join) {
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
