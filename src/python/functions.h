#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sql/expressions.h"

namespace millrace::python {

/// A user's Python function of one row.
struct Source {
  enum class Form : std::uint8_t {
    /// Over the row's fields.
    expression,
    /// A dotted name, or code that ends with a function or with an expression for one.
    callable,
  };
  /// What its result is for.
  enum class Use : std::uint8_t {
    value,
    /// Any value, taken as Python's `if` takes it.
    condition,
    /// A datetime, ISO 8601, or seconds since 1970.
    time,
  };

  Form form = Form::expression;
  /// Code and variables' values by turns, starting with code. A value never becomes code.
  std::vector<std::string> pieces;
  /// For a callable: which of the code's functions, if not the last.
  std::string name;
  Use use = Use::value;
  /// If null, it is worked out from the code.
  TypePtr type;
};

/// A Source that is checked against a schema.
struct Function {
  /// Runs the top level of a callable's code, but calls none of the user's functions. Throws
  /// PipelineError.
  Function(const arrow::Schema& input, const Source& source);

  std::string text;
  TypePtr type;
  /// The code did not show its type, so that is taken to be STRING.
  bool type_is_assumed = false;
  /// The columns that it needs.
  std::vector<int> reads;
  /// What the runtime compiles it from. Empty if it only names the field that it reads.
  std::string recipe;
};

/// For the operators that take expressions. An exception, or a result of another type, fails its
/// row.
sql::Expressions as_expressions(std::vector<Function> functions);

}  // namespace millrace::python
