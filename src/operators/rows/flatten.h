#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Merges inputs that have the same fields, in any order, and the same windowing. `names` says
/// what messages call each.
Transform plan_flatten(const std::vector<Shape>& inputs, const std::vector<std::string>& names);

}  // namespace millrace
