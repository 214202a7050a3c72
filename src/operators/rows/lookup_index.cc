#include "operators/rows/lookup_index.h"

#include <algorithm>
#include <ranges>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

namespace millrace {

LookupIndex::LookupIndex(ColumnsPtr columns, const std::vector<int>& key_columns)
    : columns_(std::move(columns)),
      keys_(Batch{.columns = columns_}, key_columns),
      sorted_(std::from_range, Batch{.columns = columns_}.rows()) {
  for (const int column : key_columns) {
    std::erase_if(sorted_,
                  [key = columns_->column(column)](RowId row) { return key->IsNull(row); });
  }
  const auto key_of = [this](RowId row) { return keys_[row].bytes; };
  std::ranges::stable_sort(sorted_, {}, key_of);
  const auto same_key = [&](RowId left, RowId right) { return key_of(left) == key_of(right); };
  for (const auto group : sorted_ | std::views::chunk_by(same_key)) {
    groups_.emplace(key_of(group.front()), group);
  }
}

std::shared_ptr<const LookupIndex> IndexedTable::current(Timestamp now) {
  const std::scoped_lock lock(mutex_);
  ColumnsPtr rows = table_.rows(now);
  if (!index_ || index_->columns() != rows) {
    index_ = std::make_shared<const LookupIndex>(std::move(rows), key_columns_);
  }
  return index_;
}

}  // namespace millrace
