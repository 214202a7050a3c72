#include "data/batch.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <numeric>

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include "host/status.h"

namespace millrace {
namespace {

/// 0, 1, 2... Shorter runs are kept when a longer one is made, since batches still point into them.
std::span<const RowId> every_row(std::size_t count) {
  static std::mutex mutex;
  static std::deque<Rows> runs;
  static std::atomic<const Rows*> longest;
  const Rows* rows = longest.load();
  if (rows == nullptr || rows->size() < count) {
    const std::scoped_lock lock(mutex);
    std::ranges::iota(runs.emplace_back(std::bit_ceil(count)), 0);
    longest = rows = &runs.back();
  }
  return {rows->data(), count};
}

/// Calls `visit` with a pointer to each PerRow member.
void for_each_per_row(const auto& visit) {
  visit(&Batch::event_times);
  visit(&Batch::watermarks);
  visit(&Batch::windows);
  visit(&Batch::panes);
  visit(&Batch::records);
}

bool have_same(const Batch& left, const Batch& right, const auto& aspect) {
  bool same = left.origin == right.origin;
  for_each_per_row([&](auto member) { same &= aspect(left.*member) == aspect(right.*member); });
  return same;
}

bool differ_only_in_selection(const Batch& left, const Batch& right) {
  return left.columns == right.columns &&
         have_same(left, right, [](const auto& values) { return values.get(); });
}

bool can_concatenate(const Batch& left, const Batch& right) {
  return have_same(left, right, [](const auto& values) { return values != nullptr; });
}

Batch unite_selections(std::span<const Batch> batches) {
  const auto length = static_cast<RowId>(batches.front().columns->num_rows());
  std::vector<std::uint8_t> selected(length);
  for (const Batch& batch : batches) {
    for (const RowId row : batch.rows()) selected[row] = 1;
  }
  Rows rows(length + 1);
  std::size_t count = 0;
  for (RowId row = 0; row < length; ++row) {
    rows[count] = row;
    count += selected[row];
  }
  rows.resize(count);
  return batches.front().select(std::move(rows));
}

Batch concatenate(std::span<Batch> batches) {
  std::int64_t length = 0;
  for (Batch& batch : batches) {
    batch = batch.dense();
    length += batch.size();
  }
  Batch whole = batches.front();
  arrow::ArrayVector columns;
  for (int column = 0; column < whole.columns->num_columns(); ++column) {
    arrow::ArrayVector parts;
    for (const Batch& batch : batches) parts.push_back(batch.columns->column(column));
    columns.push_back(must(arrow::Concatenate(parts)));
  }
  whole.columns = arrow::RecordBatch::Make(whole.columns->schema(), length, std::move(columns));
  for_each_per_row([&]<class T>(PerRow<T> Batch::* member) {
    if (!(whole.*member)) return;
    std::vector<T> values;
    for (const Batch& batch : batches) values.append_range(*(batch.*member));
    whole.*member = share(std::move(values));
  });
  return whole;
}

Batch in_source_order(const Batch& batch) {
  if (!batch.records || std::ranges::is_sorted(*batch.records)) return batch;
  Rows order(std::from_range, batch.rows());
  std::ranges::stable_sort(order, {}, [&](RowId row) { return (*batch.records)[row]; });
  return batch.take(order);
}

Batch merge(std::span<Batch> batches) {
  if (batches.size() == 1) return batches.front();
  const bool one_set_of_columns = std::ranges::all_of(
      batches, [&](const Batch& batch) { return differ_only_in_selection(batch, batches[0]); });
  return one_set_of_columns ? unite_selections(batches) : in_source_order(concatenate(batches));
}

}  // namespace

std::span<const RowId> Batch::rows() const {
  return selection ? *selection : every_row(columns->num_rows());
}

std::int64_t Batch::size() const {
  return selection ? std::ssize(*selection) : columns->num_rows();
}

Batch Batch::select(Rows kept) const {
  Batch narrowed = *this;
  narrowed.selection = std::ssize(kept) == columns->num_rows() ? nullptr : share(std::move(kept));
  return narrowed;
}

Batch Batch::take(std::span<const RowId> taken) const {
  arrow::ArrayVector arrays;
  for (const ArrayPtr& column : columns->columns()) arrays.push_back(millrace::take(column, taken));
  Batch copy{.columns = arrow::RecordBatch::Make(columns->schema(), std::ssize(taken), arrays),
             .origin = origin};
  for_each_per_row([&]<class T>(PerRow<T> Batch::* member) {
    if (!(this->*member)) return;
    const T* from = (this->*member)->data();
    std::vector<T> values(taken.size());
    std::ranges::transform(taken, values.begin(), [from](RowId row) { return from[row]; });
    copy.*member = share(std::move(values));
  });
  return copy;
}

Batch Batch::dense() const { return selection ? take(*selection) : *this; }

Batch Batch::project(const std::vector<int>& column_indices) const {
  Batch projected = *this;
  projected.columns = must(columns->SelectColumns(column_indices));
  return projected;
}

std::vector<Batch> gather(std::vector<Batch> batches) {
  std::vector<Batch> gathered;
  for (auto first = batches.begin(); first != batches.end();) {
    const auto last = std::stable_partition(first + 1, batches.end(), [&](const Batch& batch) {
      return can_concatenate(batch, *first);
    });
    gathered.push_back(merge({first, last}));
    gathered.back().keys = nullptr;
    first = last;
  }
  return gathered;
}

}  // namespace millrace
