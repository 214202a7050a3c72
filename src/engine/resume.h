#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/job_options.h"
#include "engine/manifest.h"
#include "graph/graph.h"

namespace millrace {

/// What each source reads.
using Inputs = std::map<StepId, std::vector<Input>>;

/// Of the bounded sources, or else of the streams.
Inputs list_inputs(const Graph& graph, bool bounded = true);

std::map<std::string, std::string> state_layouts_of(const Graph& graph);

/// The manifest that a run starts from: the stored one, fitted to the graph as it is now, or that
/// of a new run. Throws PipelineError for an edit that the stored state cannot survive.
Manifest starting_manifest(const Graph& graph, const JobOptions& options, const Inputs& inputs,
                           const std::optional<Manifest>& stored);

/// What a sink must know of the run that starts from `origin`, but nothing of the machine.
SinkContext sink_context(const Graph& graph, StepId sink, const Manifest& origin,
                         const Inputs& inputs);

}  // namespace millrace
