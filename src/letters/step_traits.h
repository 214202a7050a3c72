#pragma once

#include "graph/step_facts.h"

namespace millrace {

// What a retry must know of steps. Of a type that it does not know, each assumes the worst.

/// It makes at most one row of each.
bool keeps_rows_whole(const Step& step);

/// It may look at its rows' event times, windows or panes.
bool reads_time(const Graph& graph, const Step& step);

}  // namespace millrace
