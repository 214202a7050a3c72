#pragma once

#include "graph/transform.h"
#include "sql/expressions.h"

namespace millrace {

/// Keeps the rows for which a condition is true, and counts the others as filtered.
Transform plan_filter(const Shape& input, const sql::Expressions& condition);

}  // namespace millrace
