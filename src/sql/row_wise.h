#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/database.h"

namespace millrace::sql {

/// A query as expressions that each see one row.
struct RowWise {
  /// One for each column of the result.
  std::vector<std::string> fields;
  std::optional<std::string> where;
};

/// Takes apart a valid query of the form `SELECT ... FROM table WHERE ...`, where the table has
/// the schema `input`. Nothing if it has another form. Whether the expressions are themselves
/// row-wise is for Expressions to say.
std::optional<RowWise> take_apart(Connection& sandbox, const std::string& query,
                                  const arrow::Schema& input);

}  // namespace millrace::sql
