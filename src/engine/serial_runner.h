#pragma once

#include "engine/job_options.h"
#include "engine/job_status.h"
#include "graph/graph.h"
#include "host/clock.h"

namespace millrace {

/// Runs a job to its end on the calling thread, one chunk at a time, with a temporary state
/// folder. For tests of pipelines: a breakpoint in a handler or a timer steps in order. Between any
/// two polls of a source, everything that the first one caused has happened.
JobStatus run_serially(const Graph& graph, const Clock& clock = system_time);

}  // namespace millrace
