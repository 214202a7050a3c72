#pragma once

#include <string>

#include "graph/transform.h"

namespace millrace {

/// Shows each row on stderr, as JSON after `prefix`, and passes it on.
Transform plan_log_rows(const Shape& input, const std::string& prefix);

}  // namespace millrace
