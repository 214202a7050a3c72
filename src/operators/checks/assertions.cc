#include "operators/checks/assertions.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "millrace/errors.h"
#include "operators/checks/tally.h"

namespace millrace {
namespace {

std::string json_of_row(const arrow::RecordBatch& columns, RowId row) {
  std::string json;
  write_json_row(columns, row, json);
  return json;
}

}  // namespace

Transform plan_assert_equal(const std::string& step, const ColumnsPtr& expected) {
  std::vector<std::string> rows;
  rows.reserve(expected->num_rows());
  for (RowId row = 0; row < expected->num_rows(); ++row)
    rows.push_back(json_of_row(*expected, row));
  std::ranges::sort(rows);

  // Equal rows are counted at the place of the first.
  const auto count = [step, rows](int /*input*/, const Batch& batch, Tally::Totals& totals) {
    for (const RowId row : batch.rows()) {
      const std::string json = json_of_row(*batch.columns, row);
      const auto found = std::ranges::lower_bound(rows, json);
      if (found == rows.end() || *found != json) {
        throw JobError(message("`{}` did not expect the row {}", step, json));
      }
      ++totals[found - rows.begin()];
    }
  };
  const auto judge = [step, rows](const Tally::Totals& totals, bool ended) {
    for (std::size_t place = 0; ended && place < rows.size();) {
      const auto wanted = std::ranges::ssize(std::ranges::equal_range(rows, rows[place]));
      if (totals[place] != wanted) {
        throw JobError(message("`{}` got {} of the row {}, and expected {}.", step, totals[place],
                               rows[place], wanted));
      }
      place += wanted;
    }
  };
  return plan_tally({rows.size(), count, judge,
                     message("a count for each expected row ({})", hash_bytes(join(rows)))});
}

Transform plan_error_threshold(const std::string& step, double fraction, bool bounded) {
  constexpr std::int64_t kRowsToJudgeAStream = 1000;
  const auto count = [](int input, const Batch& batch, Tally::Totals& totals) {
    totals[input == 0 ? 0 : 1] += batch.size();
  };
  const auto judge = [=](const Tally::Totals& totals, bool ended) {
    const std::int64_t failed = totals[0];
    const std::int64_t all = totals[1];
    if (!ended && (bounded || all < kRowsToJudgeAStream)) return;
    if (static_cast<double>(failed) <= static_cast<double>(all) * fraction) return;
    throw JobError(
        message("{} of the {} rows of `{}` failed, which is more than its `threshold` allows.",
                format_count(failed), format_count(all), step));
  };
  return plan_tally({2, count, judge, "counts of failures and of rows"});
}

}  // namespace millrace
