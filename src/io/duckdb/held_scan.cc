#include "io/duckdb/held_scan.h"

#include <algorithm>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "host/status.h"
#include "io/tables/merge.h"

namespace millrace {

HeldScan::HeldScan(const Outbox& outbox, const arrow::Schema& fields,
                   std::span<const Committable> epochs)
    : outbox_(&outbox),
      schema_(must(with_retractions(fields)->AddField(fields.num_fields() + 1,
                                                      arrow::field(kPlaceColumn, arrow::int64())))),
      table_(schema_, sql::BatchTable::Opener([this] -> sql::BatchTable::Supplier {
               return [this, next = std::size_t{0}] mutable -> std::optional<Batch> {
                 while (next < parts_.size()) {
                   if (Batch rows = read(next++); !rows.empty()) return rows;
                 }
                 return std::nullopt;
               };
             })) {
  for (const Committable& epoch : epochs) parts_.append_range(outbox.parts(epoch));
  for (std::int64_t start = 0; const Outbox::Part& part : parts_) {
    starts_.push_back(start);
    start += part.spooled.rows;
  }
}

RowPlace HeldScan::place_of(std::int64_t number) const {
  const auto part = std::ranges::upper_bound(starts_, number) - starts_.begin() - 1;
  return {parts_[part].first.epoch, parts_[part].first.index + number - starts_[part]};
}

Batch HeldScan::read(std::size_t part) const {
  HeldRows held = outbox_->read(parts_[part]);
  const std::int64_t length = held.columns->num_rows();
  std::vector<std::int64_t> numbers(length);
  std::ranges::iota(numbers, starts_[part]);
  arrow::ArrayVector columns = held.columns->columns();
  columns.resize(schema_->num_fields());
  columns.back() =
      std::make_shared<arrow::Int64Array>(length, arrow::Buffer::FromVector(std::move(numbers)));
  const Batch all{.columns = arrow::RecordBatch::Make(schema_, length, std::move(columns))};
  return all.select(std::move(held.rows));
}

}  // namespace millrace
