#include "io/tables/merge.h"

#include <algorithm>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "base/text.h"
#include "host/status.h"
#include "sql/quote.h"

namespace millrace {
namespace {

constexpr const char* kLastRetraction = "__millrace_last_retraction";

}  // namespace

SchemaPtr with_retractions(const arrow::Schema& schema) {
  return must(
      schema.AddField(schema.num_fields(), arrow::field(kRetractsColumn, arrow::boolean())));
}

Batch with_retractions(const Batch& batch) {
  const std::int64_t length = batch.columns->num_rows();
  const auto flags = must(arrow::AllocateEmptyBitmap(length));
  for (const RowId row : batch.rows()) {
    if (batch.retracts(row)) arrow::bit_util::SetBit(flags->mutable_data(), row);
  }
  Batch marked = batch;
  marked.columns =
      must(batch.columns->AddColumn(batch.columns->num_columns(), kRetractsColumn,
                                    std::make_shared<arrow::BooleanArray>(length, flags)));
  return marked;
}

std::string for_each_name(const std::vector<std::string>& names, std::string_view pattern,
                          std::string_view separator) {
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    std::string& part = parts.emplace_back();
    for (const char letter : pattern) {
      part += letter == '#' ? sql::quote_name(name) : std::string{letter};
    }
  }
  return join(parts, separator);
}

std::string Merge::deciding_rows(const std::string& rows) const {
  const std::string by_key = "PARTITION BY " + for_each_name(key, "#");
  std::string candidates = rows;
  std::string best_first = message("{} DESC", kPlaceColumn);
  if (!order_by.empty()) {
    // A retraction wipes out the versions before it, however great they were.
    candidates = message(
        "(SELECT *, max(CASE WHEN {} THEN {} ELSE -1 END) OVER ({}) AS {} FROM {}) AS marked "
        "WHERE {} >= {}",
        kRetractsColumn, kPlaceColumn, by_key, kLastRetraction, rows, kPlaceColumn,
        kLastRetraction);
    best_first = message("{}, {} DESC NULLS LAST, {}", kRetractsColumn, sql::quote_name(order_by),
                         best_first);
  }
  return message(
      "SELECT * FROM (SELECT *, row_number() OVER ({} ORDER BY {}) AS __millrace_rank FROM {}) AS "
      "ranked WHERE __millrace_rank = 1",
      by_key, best_first, candidates);
}

std::string Merge::statement(const std::string& table, const std::string& rows,
                             const std::string& same_key) const {
  std::vector<std::string> values = columns;
  std::erase_if(values, [&](const auto& name) { return std::ranges::contains(key, name); });
  std::string update;
  if (!values.empty()) {
    const std::string if_greater =
        order_by.empty()
            ? ""
            : message("AND (fresh.{} >= 0 OR {})", kLastRetraction,
                      for_each_name({order_by}, "stored.# IS NULL OR fresh.# >= stored.#"));
    update = message("WHEN MATCHED {} THEN UPDATE SET {}", if_greater,
                     for_each_name(values, "# = fresh.#"));
  }
  return message(
      "MERGE INTO {} AS stored USING ({}) AS fresh ON {} WHEN MATCHED AND fresh.{} THEN DELETE {} "
      "WHEN NOT MATCHED AND NOT fresh.{} THEN INSERT ({}) {} VALUES ({})",
      table, deciding_rows(rows), same_key, kRetractsColumn, update, kRetractsColumn,
      for_each_name(columns, "#"), insert_option, for_each_name(columns, "fresh.#"));
}

}  // namespace millrace
