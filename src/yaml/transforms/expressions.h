#pragma once

#include <string>

#include "yaml/catalogue.h"

namespace millrace {

/// The `language` of each step that takes expressions.
Option language_option();

/// Refuses a step whose `language` is not SQL.
void require_sql(const Config& step);

/// An expression, written alone or as `{expression: ...}`.
std::string parse_expression(const Config& expression);

}  // namespace millrace
