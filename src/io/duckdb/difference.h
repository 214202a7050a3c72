#pragma once

#include <string>
#include <vector>

#include "graph/rewritable.h"
#include "sql/database.h"

namespace millrace {

/// Compares two sets of rows, each given as what to put after FROM, whose columns meet by name.
Difference difference_between(sql::Connection& connection, const std::string& before,
                              const std::string& after, const std::vector<std::string>& key);

}  // namespace millrace
