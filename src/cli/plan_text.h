#pragma once

#include <string>

#include "graph/graph.h"

namespace millrace {

/// What `check` prints: each step, what it reads and keeps, and the fields that it gives.
std::string plan_text(const Graph& graph);

}  // namespace millrace
