#pragma once

#include <string>

#include "base/text.h"
#include "sql/quote.h"

namespace millrace {

/// The schema in which a warehouse keeps Millrace's own records.
inline constexpr const char* kBookkeepingSchema = "millrace";

struct TableName {
  std::string schema;
  std::string name;

  /// Equal for names that DuckDB takes to be equal.
  std::string id() const { return to_lower(schema + "." + name); }

  /// A database is named after its file, so `a.b` alone is ambiguous in `a.duckdb`.
  std::string sql(const std::string& database) const {
    return message("{}.{}.{}", sql::quote_name(database), sql::quote_name(schema),
                   sql::quote_name(name));
  }
};

}  // namespace millrace
