#pragma once

#include <vector>

#include "graph/graph.h"

namespace millrace {

// What a retry must know of steps. Of a type that it does not know, each assumes the worst.

bool is_keyed(const Step& step);

/// It makes at most one row of each.
bool keeps_rows_whole(const Step& step);

/// It may look at its rows' event times, windows or panes.
bool reads_time(const Graph& graph, const Step& step);

/// The step and everything downstream of it, in the order of the graph.
std::vector<StepId> descendants(const Graph& graph, StepId step);

}  // namespace millrace
