#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// The key of a step that keeps rows' contents in state.
struct Keying {
  /// Throws PipelineError if a field is missing, or if rows can be revised and would count twice.
  Keying(const Shape& input, const std::vector<std::string>& fields);

  /// For Transform::parallel.
  std::function<std::unique_ptr<Operator>()> parallel() const;

  /// One row, from a key's values.
  ColumnsPtr decode(std::string_view values) const;
  std::string to_json(std::string_view values) const;

  std::vector<int> columns;
  SchemaPtr schema;
};

}  // namespace millrace
