#pragma once

#include <string>

#include "engine/job_options.h"
#include "engine/manifest.h"
#include "graph/graph.h"

namespace millrace {

/// Makes those of a stopped job's pending commits that a replay of `range` would not make good.
/// Returns its checkpoint, which is empty if it has none. Throws JobError if the job is running,
/// and PipelineError if this pipeline cannot make them.
Manifest finish_commits(const Graph& graph, const JobOptions& options, Window range);

/// Deletes what a run staged for a checkpoint that was never written.
void discard_staged_rows(const std::string& state_folder, const Manifest& unwritten);

}  // namespace millrace
