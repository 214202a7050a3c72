#pragma once

#include <string>

#include "graph/graph.h"

namespace millrace::flink {

// What it takes for a job to run on machines other than this one.

/// Throws PipelineError for a step that works only in the command's own process.
void refuse_pipes(const Graph& graph);

/// Why other machines cannot run the job, with the mend. Empty if they can.
std::string unshared_path(const Graph& graph, const std::string& state_folder);

/// Copies this program and the libraries that it has loaded into one folder under `folder`, unless
/// they are there. Returns the program's copy.
std::string ship_program(const std::string& folder);

/// This program's own file.
std::string program_path();

}  // namespace millrace::flink
