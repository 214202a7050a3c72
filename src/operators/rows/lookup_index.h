#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "data/keys.h"
#include "operators/rows/lookup_table.h"

namespace millrace {

/// One reading of a lookup table, with its rows found by key.
class LookupIndex {
 public:
  LookupIndex(ColumnsPtr columns, const std::vector<int>& key_columns);

  const ColumnsPtr& columns() const { return columns_; }
  /// In the table's order. A key with a NULL in it has none.
  std::span<const RowId> rows_of(Key key) const {
    const auto found = groups_.find(key.bytes);
    return found == groups_.end() ? std::span<const RowId>() : found->second;
  }

 private:
  ColumnsPtr columns_;
  Keys keys_;
  /// The rows of each key lie together.
  Rows sorted_;
  boost::unordered_flat_map<std::string_view, std::span<const RowId>> groups_;
};

/// A lookup table that is indexed once for each reading. Safe on any thread.
class IndexedTable {
 public:
  IndexedTable(LookupSource source, std::vector<int> key_columns)
      : table_(std::move(source)), key_columns_(std::move(key_columns)) {}

  std::shared_ptr<const LookupIndex> current(Timestamp now);

 private:
  LookupTable table_;
  std::vector<int> key_columns_;
  std::mutex mutex_;
  std::shared_ptr<const LookupIndex> index_;
};

}  // namespace millrace
