#include "operators/deduplicate/identity.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "base/text.h"

namespace millrace {

Batch identifiable(Batch batch, std::span<const int> columns, Output& out) {
  for (const int column : columns) {
    const ArrayPtr values = batch.columns->column(column);
    if (values->null_count() == 0) continue;
    const std::string reason = message("`{}` is missing, and duplicates are found by it",
                                       batch.columns->column_name(column));
    Rows kept;
    std::vector<Rejection> rejections;
    for (const RowId row : batch.rows()) {
      if (values->IsNull(row)) {
        rejections.push_back({row, Failure::invalid, reason});
      } else {
        kept.push_back(row);
      }
    }
    out.reject(batch, std::move(rejections));
    batch = batch.select(std::move(kept));
  }
  return batch;
}

}  // namespace millrace
