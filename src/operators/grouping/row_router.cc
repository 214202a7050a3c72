#include "operators/grouping/row_router.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "data/keys.h"
#include "host/status.h"
#include "operators/grouping/pane_engine.h"

namespace millrace {
namespace {

using Layout = GroupingPlan::Layout;

/// Combining first pays only if groups have at least this many rows on average.
constexpr std::size_t kRowsWorthCombining = 8;

/// A column with `value_of(row)` at each of the batch's rows.
ArrayPtr integer_column(const Batch& batch, const auto& value_of) {
  std::vector<std::int64_t> values(batch.columns->num_rows());
  for (const RowId row : batch.rows()) values[row] = value_of(row);
  return std::make_shared<arrow::Int64Array>(batch.columns->num_rows(),
                                             arrow::Buffer::FromVector(std::move(values)));
}

void append_column(Batch& batch, const ArrayPtr& column) {
  batch.columns = must(batch.columns->AddColumn(batch.columns->num_columns(), "", column));
}

class RowRouter final : public Operator {
 public:
  explicit RowRouter(std::shared_ptr<const GroupingPlan> plan)
      : plan_(std::move(plan)), assigner_(plan_->windowing), contents_(*plan_, nullptr) {}

  void process(int input, Batch batch, Output& out) override {
    const PerRow<Window> given = batch.windows;
    if (!given) batch.windows = assign(batch);
    batch = admit(batch, out);
    if (batch.empty()) return;
    out.verdicts().accepted += batch.size();

    const bool is_sliding = plan_->layout == Layout::sliding;
    if (is_sliding) batch.windows = given;
    const bool may_combine =
        plan_->combines_early && !(is_sliding && (given || late_for_some_window(batch)));
    const Batch key = batch.project(plan_->inputs[input].key);
    const bool by_slice = is_sliding && may_combine;
    batch.keys = keys_of(input, key, by_slice);
    if (may_combine && find_groups(*batch.keys, batch.rows())) {
      batch = combine(input, key, batch, out);
    } else if (by_slice) {
      batch.keys = keys_of(input, key);
    }
    // Between machines, the source's bytes would be most of what a row weighs.
    if (!can_fail_later()) {
      batch.origin = nullptr;
      batch.records = nullptr;
    }
    out.emit(std::move(batch), input);
  }

 private:
  /// Whether a row that has been admitted may yet become a dead letter.
  bool can_fail_later() const {
    return plan_->trigger.finishes_early() ||
           std::ranges::any_of(plan_->aggregates,
                               [](const Aggregate& each) { return each.combiner != nullptr; });
  }

  /// Each row's last window, which is also the last to expire.
  PerRow<Window> assign(const Batch& batch) {
    std::vector<Window> windows(batch.columns->num_rows());
    for (const RowId row : batch.rows()) windows[row] = assigner_.latest(batch.event_time(row));
    return share(std::move(windows));
  }

  /// The rows that are in a window and not late for it.
  Batch admit(const Batch& batch, Output& out) const {
    const Windowing& windowing = plan_->windowing;
    const bool has_gaps =
        windowing.kind == Windowing::Kind::sliding && windowing.size < windowing.period;
    if (windowing.kind == Windowing::Kind::global || (!batch.watermarks && !has_gaps)) return batch;
    const auto in_gap = [&](RowId row) {
      return has_gaps && batch.event_time(row) >= (*batch.windows)[row].end;
    };
    const auto is_late = [&](RowId row) {
      return batch.watermark(row) >= assigner_.expiry((*batch.windows)[row].end);
    };
    if (!has_gaps && std::ranges::none_of(batch.rows(), is_late)) return batch;

    Rows kept;
    std::vector<Rejection> late;
    for (const RowId row : batch.rows()) {
      if (in_gap(row)) {
        ++out.verdicts().filtered;
      } else if (is_late(row)) {
        late.push_back({row, Failure::late, lateness_reason(batch, row)});
      } else {
        kept.push_back(row);
      }
    }
    if (!late.empty()) out.reject(batch, std::move(late));
    return batch.select(std::move(kept));
  }

  static std::string lateness_reason(const Batch& batch, RowId row) {
    const Timestamp watermark = batch.watermark(row);
    return message(
        "its window, {}, had closed: the watermark was at {}. To take such rows, raise "
        "`allowed_lateness`",
        format_window((*batch.windows)[row]),
        watermark >= kEndOfTime ? "the end of time" : format_timestamp(watermark));
  }

  bool late_for_some_window(const Batch& batch) const {
    return batch.watermarks && std::ranges::any_of(batch.rows(), [&](RowId row) {
             return batch.watermark(row) >=
                    assigner_.expiry(assigner_.earliest_end(batch.event_time(row)));
           });
  }

  /// `batch` has only the key's columns.
  std::shared_ptr<const Keys> keys_of(int input, const Batch& batch, bool by_slice = false) const {
    Batch key = batch;
    const auto append_time = [&](const auto& time_of) {
      append_column(key, integer_column(batch, [&](RowId row) {
                      return time_of(row).time_since_epoch().count();
                    }));
    };
    if (!plan_->nulls_match) {
      const arrow::ArrayVector& fields = key.columns->columns();
      append_column(key, integer_column(batch, [&](RowId row) {
                      const auto is_null = [row](const ArrayPtr& field) {
                        return field->IsNull(row);
                      };
                      return std::ranges::any_of(fields, is_null) ? input + 1 : 0;
                    }));
    }
    if (by_slice)
      append_time([&](RowId row) { return assigner_.slice(batch.event_time(row)).start; });
    if (plan_->window_bytes > 0)
      append_time([&](RowId row) { return (*batch.windows)[row].start; });
    if (plan_->window_bytes > kEncodedTimeBytes) {
      append_time([&](RowId row) { return (*batch.windows)[row].end; });
    }
    std::vector<int> columns(key.columns->num_columns());
    std::ranges::iota(columns, 0);
    return std::make_shared<const Keys>(key, columns);
  }

  /// Fills `firsts_` and `numbers_`, unless there are too many groups. That depends on the batch
  /// alone, so floating-point sums are the same whichever thread gets it.
  bool find_groups(const Keys& keys, std::span<const RowId> rows) {
    constexpr std::uint32_t kFree = UINT32_MAX;
    const std::size_t most = rows.size() / kRowsWorthCombining;
    buckets_.assign(std::bit_ceil(4 * most + 1), kFree);
    const std::size_t mask = buckets_.size() - 1;
    firsts_.clear();
    numbers_.clear();
    for (const RowId row : rows) {
      const Key key = keys[row];
      std::size_t at = key.hash & mask;
      while (buckets_[at] != kFree && keys[firsts_[buckets_[at]]].bytes != key.bytes) {
        at = (at + 1) & mask;
      }
      if (buckets_[at] == kFree) {
        if (firsts_.size() == most) return false;
        buckets_[at] = firsts_.size();
        firsts_.push_back(row);
      }
      numbers_.push_back(buckets_[at]);
    }
    return true;
  }

  /// A row for each of the groups that were found: its key's columns, and combined_field().
  Batch combine(int input, const Batch& key, const Batch& batch, Output& out) {
    std::vector<Group> groups(firsts_.size());
    for (Group& group : groups) contents_.open(group, {}, {});
    std::vector<Group*> targets(numbers_.size());
    std::ranges::transform(numbers_, targets.begin(), [&](auto number) { return &groups[number]; });
    std::vector<Rejection> failures;
    contents_.add(input, batch, batch.rows(), targets, failures);
    reject_accepted(batch, std::move(failures), out);

    arrow::BinaryBuilder combined;
    std::string encoded;
    for (const Group& group : groups) {
      encoded.clear();
      ByteWriter writer(encoded);
      GroupCodec{plan_.get()}.encode(group, writer);
      must(combined.Append(encoded));
    }
    Batch rows = key.take(firsts_);
    rows.keys = keys_of(input, rows);
    rows.columns = must(rows.columns->AddColumn(rows.columns->num_columns(), combined_field(),
                                                must(combined.Finish())));
    return rows;
  }

  std::shared_ptr<const GroupingPlan> plan_;
  WindowAssigner assigner_;
  Contents contents_;
  /// An open-addressed table of group numbers.
  std::vector<std::uint32_t> buckets_;
  /// The first row of each group, and the group of each row.
  Rows firsts_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace

std::unique_ptr<Operator> make_row_router(std::shared_ptr<const GroupingPlan> plan) {
  return std::make_unique<RowRouter>(std::move(plan));
}

}  // namespace millrace
