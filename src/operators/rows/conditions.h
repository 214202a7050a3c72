#pragma once

#include <span>

#include "graph/operator.h"
#include "sql/expressions.h"

namespace millrace {

/// Those of `rows` at which every one of the boolean columns is true. NULL is not true.
Rows rows_where(std::span<const ArrayPtr> conditions, std::span<const RowId> rows);

/// The rows that meet a condition. The others are counted as filtered, or rejected if it fails.
Rows filter_rows(sql::Evaluator& condition, const Batch& batch, Output& out);

}  // namespace millrace
