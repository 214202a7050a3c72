#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct ValidationRule {
  /// An SQL condition. NULL fails it.
  std::string check;
  /// Text in which `{field}` stands for the row's value. If empty, the reason quotes the check.
  std::string reason;
  /// Braces in the reason are only braces.
  bool reason_is_constant = false;
};

/// Makes a dead letter of each row that breaks a rule, with the reason of the first that it breaks.
Transform plan_validate(const Shape& input, const std::vector<ValidationRule>& rules);

}  // namespace millrace
