#include "operators/rows/conditions.h"

#include <arrow/array/array_base.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include "operators/rows/stateless.h"

namespace millrace {

Rows rows_where(std::span<const ArrayPtr> conditions, std::span<const RowId> rows) {
  const std::int64_t length = conditions.front()->length();
  std::vector<std::uint8_t> all(arrow::bit_util::BytesForBits(length), 0xFF);
  for (const ArrayPtr& condition : conditions) {
    // A boolean column is two bitmaps: whether each value is present, and the values.
    for (const auto& bitmap : condition->data()->buffers) {
      if (!bitmap) continue;
      arrow::internal::BitmapAnd(all.data(), 0, bitmap->data(), condition->offset(), length, 0,
                                 all.data());
    }
  }
  Rows found(rows.size());
  std::size_t count = 0;
  for (const RowId row : rows) {
    found[count] = row;
    count += static_cast<int>(arrow::bit_util::GetBit(all.data(), row));
  }
  found.resize(count);
  return found;
}

Rows filter_rows(sql::Evaluator& condition, const Batch& batch, Output& out) {
  sql::Evaluated evaluated = condition.evaluate(batch);
  const Batch judged = set_aside(batch, std::move(evaluated.failures), out);
  Rows kept = rows_where(evaluated.values, judged.rows());
  out.verdicts().filtered += judged.size() - std::ssize(kept);
  return kept;
}

}  // namespace millrace
