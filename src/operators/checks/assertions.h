#pragma once

#include <string>

#include "graph/transform.h"

namespace millrace {

/// Fails the job unless its input is exactly the `expected` rows, in any order.
Transform plan_assert_equal(const std::string& step, const ColumnsPtr& expected);

/// Fails the job if more than `fraction` of a step's rows become dead letters. Its first input is
/// those letters, and the others are all of the rows. A bounded job is judged when it ends, and a
/// stream all along, from its thousandth row.
Transform plan_error_threshold(const std::string& step, double fraction, bool bounded);

}  // namespace millrace
