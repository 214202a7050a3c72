#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Makes a row for each item of the list fields named. Several lists need `cross_product`: true
/// gives every combination, and false walks them side by side, padding the shorter with NULL.
Transform plan_explode(const Shape& input, const std::vector<std::string>& fields,
                       std::optional<bool> cross_product);

}  // namespace millrace
