#include "io/duckdb/spool_scan.h"

#include <algorithm>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "host/status.h"

namespace millrace {
namespace {

std::vector<std::int64_t> bounds_of(std::span<const SpooledBatch> batches) {
  std::vector<std::int64_t> bounds{0};
  for (const SpooledBatch& batch : batches) bounds.push_back(bounds.back() + batch.rows);
  return bounds;
}

SchemaPtr scanned_schema(const SchemaPtr& spooled, const std::string& numbered_as) {
  if (numbered_as.empty()) return spooled;
  return must(spooled->AddField(spooled->num_fields(), arrow::field(numbered_as, arrow::int64())));
}

ArrayPtr count_from(std::int64_t first, std::int64_t count) {
  std::vector<std::int64_t> numbers(count);
  std::ranges::iota(numbers, first);
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(numbers)));
}

}  // namespace

SpoolScan::SpoolScan(const Spool& spool, std::span<const SpooledBatch> batches, int threads,
                     const std::string& numbered_as)
    : spool_(&spool),
      batches_(batches),
      schema_(scanned_schema(spool.schema(), numbered_as)),
      bounds_(bounds_of(batches)),
      table_(schema_, [this] { return start_scan(); }, threads_for(bounds_.back(), threads)) {}

sql::BatchTable::Supplier SpoolScan::start_scan() const {
  const auto unclaimed = std::make_shared<std::atomic<std::int64_t>>(0);
  return [this, unclaimed, mine = Stretch{}]() mutable { return next(mine, *unclaimed); };
}

std::optional<Batch> SpoolScan::next(Stretch& mine, std::atomic<std::int64_t>& unclaimed) const {
  if (mine.first >= mine.last) {
    mine.first = unclaimed.fetch_add(kRowGroup);
    mine.last = std::min(mine.first + kRowGroup, bounds_.back());
    if (mine.first >= mine.last) return std::nullopt;
  }
  const auto index = std::ranges::upper_bound(bounds_, mine.first) - bounds_.begin() - 1;
  const std::int64_t rows = std::min(mine.last, bounds_[index + 1]) - mine.first;
  arrow::ArrayVector columns =
      spool_->read(batches_[index])->Slice(mine.first - bounds_[index], rows)->columns();
  if (std::ssize(columns) < schema_->num_fields()) columns.push_back(count_from(mine.first, rows));
  mine.first += rows;
  return Batch{.columns = arrow::RecordBatch::Make(schema_, rows, std::move(columns))};
}

}  // namespace millrace
