#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct MapToFields {
  struct Field {
    std::string name;
    std::string expression;
  };

  std::vector<Field> fields;
  /// Puts the input's own fields first, except those in `drop`.
  bool append = false;
  std::vector<std::string> drop;
  /// A condition. Rows that do not meet it are filtered before any field is computed.
  std::optional<std::string> where;
};

/// Makes each row from SQL expressions over the row that came in.
Transform plan_map_to_fields(const Shape& input, const MapToFields& options);

}  // namespace millrace
