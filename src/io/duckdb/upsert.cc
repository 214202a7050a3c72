#include "io/duckdb/upsert.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "io/duckdb/bookkeeping.h"
#include "io/duckdb/spool_scan.h"
#include "io/tables/merge.h"

namespace millrace {
namespace {

/// Choosing and joining a row takes DuckDB about this much memory, beyond a few times its size.
constexpr std::int64_t kWorkingBytesPerRow = 128;
constexpr std::int64_t kWorkingCopies = 6;

/// The first batches, as many as one statement can work on in `memory`, and at least one.
std::span<const SpooledBatch> first_that_fit(std::span<const SpooledBatch> batches,
                                             std::int64_t memory) {
  const auto too_many = std::ranges::find_if(batches, [&](const SpooledBatch& batch) {
    memory -= batch.size * kWorkingCopies + batch.rows * kWorkingBytesPerRow;
    return memory < 0;
  });
  return batches.first(std::max<std::size_t>(1, too_many - batches.begin()));
}

std::int64_t count_offered(sql::Connection& connection, const std::string& table,
                           const std::string& rows) {
  return count_of(connection, table) +
         count_of(connection, message("{} WHERE NOT {}", rows, kRetractsColumn));
}

std::string same_key(const Merge& merge) {
  return for_each_name(merge.key, "stored.# IS NOT DISTINCT FROM fresh.#", " AND ");
}

}  // namespace

std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const TableOptions& options, const arrow::Schema& fields,
                    const std::string& rows) {
  const Merge merge{fields.field_names(), options.key, options.order_by};
  const std::int64_t offered = count_offered(connection, table, rows);
  connection.run(merge.statement(table, rows, same_key(merge)));
  return offered - count_of(connection, table);
}

std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const TableOptions& options, const Spool& spool,
                    std::span<const SpooledBatch> batches, const SinkContext& context) {
  Merge merge{spool.schema()->field_names(), options.key, options.order_by};
  merge.columns.pop_back();
  const std::int64_t offered =
      count_offered(connection, table, SpoolScan(spool, batches, context.threads).sql());
  while (!batches.empty()) {
    const auto part = first_that_fit(batches, context.memory);
    batches = batches.subspan(part.size());
    const SpoolScan rows(spool, part, context.threads, kPlaceColumn);
    connection.run(merge.statement(table, rows.sql(), same_key(merge)));
  }
  return offered - count_of(connection, table);
}

}  // namespace millrace
