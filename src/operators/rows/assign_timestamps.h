#pragma once

#include "graph/transform.h"
#include "sql/expressions.h"

namespace millrace {

/// Sets each row's event time from an expression, which gives a timestamp, a date, or seconds
/// since 1970.
///
/// The source's watermark says nothing of the new times. A bounded input therefore has none until
/// it ends, and no row is late. A stream keeps its source's, which must follow an event time.
Transform plan_assign_timestamps(const Shape& input, const sql::Expressions& expression);

}  // namespace millrace
