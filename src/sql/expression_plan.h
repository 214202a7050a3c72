#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/expressions.h"

namespace millrace::sql {

/// What Expressions works out once, and each Evaluator follows.
struct Expressions::Plan {
  struct Expression {
    /// As the user wrote it.
    std::string text;
    TypePtr type;
    /// The way to the field that it names. Empty if DuckDB computes it.
    std::vector<int> path;
    /// See guard_expression().
    std::string sql;
    /// If set, it gives whether that field's being NULL equals this, rather than the field.
    std::optional<bool> is_null;
  };

  std::vector<Expression> expressions;
  /// The places of those that DuckDB computes.
  std::vector<int> computed;
  /// The input's columns that DuckDB can tell apart.
  std::vector<int> visible;
  /// Those columns, then kRowColumn.
  SchemaPtr table;
  /// If set, it computes them all. See Foreign.
  std::function<Evaluated(const Batch&)> foreign;
};

}  // namespace millrace::sql
