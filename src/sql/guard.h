#pragma once

#include <string>

#include "sql/database.h"

namespace millrace::sql {

/// The column that a guarded expression needs beside the user's: each row's RowId.
inline constexpr const char* kRowColumn = "millrace row";

/// Checks that `text` is one expression with no subquery, window or the like, and returns SQL for
/// the sandbox that has the same type and value, except that:
///
///   - AND and OR go from left to right and stop early, so one operand can guard the next.
///   - Division by zero, a failed cast or strptime(), and error() make a Report under `number`,
///     and give NULL. They cost nothing on rows that have a value, and throw no exception.
///
/// Throws Error for bad syntax, and PipelineError for what an expression may not hold.
std::string guard_expression(Connection& sandbox, const std::string& text, int number);

}  // namespace millrace::sql
