#pragma once

#include <string>

#include "graph/transform.h"

namespace millrace {

/// Keeps the rows for which an SQL condition is true, and counts the others as filtered.
Transform plan_filter(const Shape& input, const std::string& keep);

}  // namespace millrace
