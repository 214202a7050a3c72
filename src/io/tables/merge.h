#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"

namespace millrace {

// What a keyed sink needs to apply many rows at once, in SQL that DuckDB and Postgres share.

/// Beside each row: whether it is a retraction, and a number that is greater for later rows.
inline constexpr const char* kRetractsColumn = "__millrace_retracts";
inline constexpr const char* kPlaceColumn = "__millrace_place";

/// Adds kRetractsColumn at the end.
SchemaPtr with_retractions(const arrow::Schema& schema);
Batch with_retractions(const Batch& batch);

/// `pattern` for each name, with the quoted name in place of every `#`.
std::string for_each_name(const std::vector<std::string>& names, std::string_view pattern,
                          std::string_view separator = ", ");

/// The names are those of the table's columns.
struct Merge {
  std::vector<std::string> columns;
  std::vector<std::string> key;
  std::string order_by;
  /// What a dialect needs between an INSERT's columns and its VALUES.
  std::string insert_option;

  /// A query for the one row of each key that decides what becomes of it.
  std::string deciding_rows(const std::string& rows) const;
  /// Leaves `table` as if `rows` had been applied one at a time. `same_key` is a condition on the
  /// rows `stored` and `fresh`.
  std::string statement(const std::string& table, const std::string& rows,
                        const std::string& same_key) const;
};

}  // namespace millrace
