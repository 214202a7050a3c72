#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Merges inputs that have the same windowing. The rows have every input's fields, matched by name
/// and NULL where an input lacks one. `names` says what messages call each.
Transform plan_flatten(const std::vector<Shape>& inputs, const std::vector<std::string>& names);

}  // namespace millrace
