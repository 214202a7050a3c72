#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"
#include "sql/expressions.h"

namespace millrace {

struct PartitionOptions {
  std::vector<std::string> outputs;
  /// Takes the rows with any other name, or NULL. Without it, they are dead letters.
  std::optional<std::string> unknown_output;
};

/// Sends each row to one of several named outputs: the one that `by` names.
Transform plan_partition(const Shape& input, const sql::Expressions& by, PartitionOptions options);

}  // namespace millrace
