#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct PartitionOptions {
  /// An SQL expression for the name of a row's output.
  std::string by;
  std::vector<std::string> outputs;
  /// Takes the rows with any other name, or NULL. Without it, they are dead letters.
  std::optional<std::string> unknown_output;
};

/// Sends each row to one of several named outputs.
Transform plan_partition(const Shape& input, PartitionOptions options);

}  // namespace millrace
