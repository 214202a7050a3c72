#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace millrace {

/// Throws PipelineError if the sink would keep only the last of a window's discarding panes.
/// A field of `key` with "pane" in its name is taken to tell them apart.
void check_key_keeps_panes(const Graph& graph, StepId sink, std::span<const std::string> key);

}  // namespace millrace
