#pragma once

#include <string>
#include <vector>

#include "graph/rewritable.h"
#include "io/postgres/connection.h"

namespace millrace::postgres {

/// Two sets of rows, each given as what to put after FROM. Their columns meet by name.
struct Comparison {
  std::string before;
  std::string after;
  /// By the names of columns.
  std::vector<std::string> key;
  bool holds_letters = false;

  Difference run(Connection& connection) const;
};

}  // namespace millrace::postgres
