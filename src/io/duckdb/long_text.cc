#include "io/duckdb/long_text.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"

namespace millrace {
namespace {

/// Enough that values which repeat within a row group also repeat here.
constexpr std::int64_t kSampledRows = 32'768;
/// Ids, such as UUIDs, are shorter, and gain nothing.
constexpr std::size_t kLongText = 48;

struct TextSample {
  void add(const std::shared_ptr<arrow::ArrayData>& column) {
    for (const auto& child : column->child_data) add(child);
    if (column->type->id() != arrow::Type::STRING) return;
    for (const auto value : arrow::StringArray(column)) {
      if (!value) continue;
      bytes += value->size();
      if (value->size() >= kLongText && seen.insert(hash_bytes(*value)).second) {
        long_bytes += value->size();
      }
    }
  }

  boost::unordered_flat_set<std::uint64_t> seen;
  std::size_t bytes = 0;
  std::size_t long_bytes = 0;
};

}  // namespace

bool is_mostly_long_text(const Spool& spool, std::span<const SpooledBatch> batches) {
  TextSample sample;
  std::int64_t rows = 0;
  for (const SpooledBatch& batch : batches) {
    const ColumnsPtr columns = spool.read(batch);
    for (const auto& column : columns->column_data()) sample.add(column);
    rows += batch.rows;
    if (rows >= kSampledRows) return sample.long_bytes * 10 > sample.bytes * 9;
  }
  return false;
}

void run_with_zstd(sql::Connection& connection, const std::string& statement) {
  // A file in the format of DuckDB 1.1 or before would get no compression at all.
  const bool is_old =
      !connection
           .run(R"(SELECT 1 FROM duckdb_databases() WHERE database_name = current_database()
                                   AND regexp_matches(tags['storage_version'], '^v(0|1\.[01])\.'))")
           .texts()
           .empty();
  if (!is_old) connection.run("SET force_compression = 'zstd'");
  connection.run(statement);
  connection.run("RESET force_compression");
}

}  // namespace millrace
