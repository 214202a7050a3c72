#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "python/functions.h"
#include "sql/expressions.h"
#include "yaml/catalogue.h"

namespace millrace {

enum class Language : std::uint8_t {
  /// Beam's generic language where an expression fits it, and otherwise SQL.
  unstated,
  generic,
  sql,
  python,
};

/// The `language` of each step that takes expressions, and Python's `dependencies`.
Option language_option();
Option dependencies_option();

/// Refuses a language that Millrace lacks.
Language language_of(const Config& step);

/// Each is written alone, as `{expression}` or, in Python, as `{callable}` or `{path, name}`.
sql::Expressions expressions_of(const StepSpec& step, const std::vector<Config>& written,
                                python::Source::Use use = python::Source::Use::value);

}  // namespace millrace
