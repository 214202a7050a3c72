#include "io/duckdb/upsert.h"

#include <algorithm>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "base/text.h"
#include "host/status.h"
#include "io/duckdb/bookkeeping.h"
#include "io/duckdb/spool_scan.h"
#include "sql/quote.h"

namespace millrace {
namespace {

using sql::quote_name;

constexpr const char* kRetracts = "__millrace_retracts";
constexpr const char* kPlace = "__millrace_place";
constexpr const char* kLastRetraction = "__millrace_last_retraction";

/// Choosing and joining a row takes DuckDB about this much memory, beyond a few times its size.
constexpr std::int64_t kWorkingBytesPerRow = 128;
constexpr std::int64_t kWorkingCopies = 6;

/// `pattern` for each name, with the quoted name in place of every `#`.
std::string for_each_name(const std::vector<std::string>& names, std::string_view pattern,
                          std::string_view separator = ", ") {
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    std::string& part = parts.emplace_back();
    for (const char letter : pattern)
      part += letter == '#' ? quote_name(name) : std::string{letter};
  }
  return join(parts, separator);
}

/// For each key, the one row that decides what becomes of it.
std::string deciding_rows(const DuckDbSinkOptions& options, const std::string& rows) {
  const std::string by_key = "PARTITION BY " + for_each_name(options.key, "#");
  if (options.order_by.empty()) {
    return message("FROM {} QUALIFY row_number() OVER ({} ORDER BY {} DESC) = 1", rows, by_key,
                   kPlace);
  }
  // A retraction wipes out the versions before it, however great they were.
  const std::string survivors = message(
      "SELECT *, max(CASE WHEN {} THEN {} ELSE -1 END) OVER ({}) AS {} FROM {} QUALIFY {} >= {}",
      kRetracts, kPlace, by_key, kLastRetraction, rows, kPlace, kLastRetraction);
  return message(
      "FROM ({}) QUALIFY row_number() OVER ({} ORDER BY {}, {} DESC NULLS LAST, {} DESC) = 1",
      survivors, by_key, kRetracts, quote_name(options.order_by), kPlace);
}

std::string merge_statement(const std::string& table, const DuckDbSinkOptions& options,
                            const std::vector<std::string>& columns, const std::string& rows) {
  std::vector<std::string> values = columns;
  std::erase_if(values, [&](const auto& name) { return std::ranges::contains(options.key, name); });
  std::string update;
  if (!values.empty()) {
    const std::string if_greater =
        options.order_by.empty()
            ? ""
            : message("AND (fresh.{} >= 0 OR {})", kLastRetraction,
                      for_each_name({options.order_by}, "stored.# IS NULL OR fresh.# >= stored.#"));
    update = message("WHEN MATCHED {} THEN UPDATE SET {}", if_greater,
                     for_each_name(values, "# = fresh.#"));
  }
  return message(
      "MERGE INTO {} AS stored USING ({}) AS fresh ON {} WHEN MATCHED AND fresh.{} THEN DELETE {} "
      "WHEN NOT MATCHED AND NOT fresh.{} THEN INSERT ({}) VALUES ({})",
      table, deciding_rows(options, rows),
      for_each_name(options.key, "stored.# IS NOT DISTINCT FROM fresh.#", " AND "), kRetracts,
      update, kRetracts, for_each_name(columns, "#"), for_each_name(columns, "fresh.#"));
}

/// The first batches, as many as one statement can work on in `memory`, and at least one.
std::span<const SpooledBatch> first_that_fit(std::span<const SpooledBatch> batches,
                                             std::int64_t memory) {
  const auto too_many = std::ranges::find_if(batches, [&](const SpooledBatch& batch) {
    memory -= batch.size * kWorkingCopies + batch.rows * kWorkingBytesPerRow;
    return memory < 0;
  });
  return batches.first(std::max<std::size_t>(1, too_many - batches.begin()));
}

}  // namespace

SchemaPtr with_retractions(const arrow::Schema& schema) {
  return must(schema.AddField(schema.num_fields(), arrow::field(kRetracts, arrow::boolean())));
}

Batch with_retractions(const Batch& batch) {
  const std::int64_t length = batch.columns->num_rows();
  const auto flags = must(arrow::AllocateEmptyBitmap(length));
  for (const RowId row : batch.rows()) {
    if (batch.retracts(row)) arrow::bit_util::SetBit(flags->mutable_data(), row);
  }
  Batch marked = batch;
  marked.columns =
      must(batch.columns->AddColumn(batch.columns->num_columns(), kRetracts,
                                    std::make_shared<arrow::BooleanArray>(length, flags)));
  return marked;
}

std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const DuckDbSinkOptions& options, const Spool& spool,
                    std::span<const SpooledBatch> batches, const SinkContext& context) {
  std::vector<std::string> columns = spool.schema()->field_names();
  columns.pop_back();
  const std::int64_t offered =
      count_of(connection, table) +
      count_of(connection, message("{} WHERE NOT {}",
                                   SpoolScan(spool, batches, context.threads).sql(), kRetracts));
  while (!batches.empty()) {
    const auto part = first_that_fit(batches, context.memory);
    batches = batches.subspan(part.size());
    const SpoolScan rows(spool, part, context.threads, kPlace);
    connection.run(merge_statement(table, options, columns, rows.sql()));
  }
  return offered - count_of(connection, table);
}

}  // namespace millrace
