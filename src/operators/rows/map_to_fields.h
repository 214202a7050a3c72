#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"
#include "sql/expressions.h"

namespace millrace {

struct MapToFields {
  /// A name for each expression.
  std::vector<std::string> fields;
  /// Puts the input's own fields first, except those in `drop`.
  bool append = false;
  std::vector<std::string> drop;
  /// A condition. Rows that do not meet it are filtered before any field is computed.
  std::optional<std::string> where;
};

/// Makes each row from expressions over the row that came in.
Transform plan_map_to_fields(const Shape& input, const sql::Expressions& expressions,
                             const MapToFields& options);

}  // namespace millrace
