#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/origin.h"
#include "data/types.h"
#include "millrace/time.h"

namespace millrace {

class Keys;

/// A row's place in a batch's columns.
using RowId = std::uint32_t;
using Rows = std::vector<RowId>;

/// One value for each row of a batch's columns, shared between batches. Null if the rows have none.
template <class T>
using PerRow = std::shared_ptr<const std::vector<T>>;

template <class T>
PerRow<T> share(std::vector<T> values) {
  return std::make_shared<const std::vector<T>>(std::move(values));
}

/// Some thousands of rows on their way from one step to the next. Copying one copies no data.
///
/// Dropping rows only narrows `selection`, so read a batch as `for (RowId row : batch.rows())`,
/// and index the columns and everything beside them by `row`.
struct Batch {
  ColumnsPtr columns;
  /// Ascending. Null means every row.
  std::shared_ptr<const Rows> selection;

  PerRow<Timestamp> event_times;
  /// The watermark that each row is judged late against: that of its own partition, as the records
  /// before it left it. Null if nothing can be late.
  PerRow<Timestamp> watermarks;
  /// Set by a grouping step. Before one, a row's windows follow from its event time.
  PerRow<Window> windows;
  PerRow<Pane> panes;
  /// Which of the origin's records each row came from. An aggregation or a join ends both.
  PerRow<RecordId> records;
  std::shared_ptr<const Origin> origin;
  /// Set only on the way into a keyed operator.
  std::shared_ptr<const Keys> keys;

  std::span<const RowId> rows() const;
  std::int64_t size() const;
  bool empty() const { return size() == 0; }

  Timestamp event_time(RowId row) const {
    return event_times ? (*event_times)[row] : kBeginningOfTime;
  }
  Timestamp watermark(RowId row) const {
    return watermarks ? (*watermarks)[row] : kBeginningOfTime;
  }
  bool retracts(RowId row) const { return panes && (*panes)[row].retracts; }

  /// Keeps only `kept`, an ascending subset of rows(), without copying.
  Batch select(Rows kept) const;
  /// Copies out the rows given, which may repeat and come in any order. Drops `keys`.
  Batch take(std::span<const RowId> taken) const;
  /// The same rows with no selection. Copies only if there is one.
  Batch dense() const;
  /// Keeps only the columns given, without copying.
  Batch project(const std::vector<int>& column_indices) const;
};

/// The values of `array` at `rows`.
ArrayPtr take(const ArrayPtr& array, std::span<const RowId> rows);

/// Joins what the shards of one operator emitted into as few batches as it can. Rows that came
/// from a source return to the source's order, so results do not depend on the number of shards.
std::vector<Batch> gather(std::vector<Batch> batches);

}  // namespace millrace
