#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/job_options.h"
#include "trace/raw_events.h"
#include "trace/verdicts.h"

namespace millrace {

struct TracedEvent {
  std::string source;
  std::int64_t position = 0;
  std::optional<std::string> raw;
  std::vector<TraceVerdict> verdicts;
};

struct Trace {
  std::vector<TracedEvent> events;
  /// Those past the limit included.
  std::int64_t matches = 0;
  std::int64_t records = 0;
  /// Records that never became rows, so that no condition on their fields can find them.
  std::int64_t unreadable = 0;
};

/// Runs the graph over all its raw events, from empty state in a temporary folder and with no sink,
/// since whether an event is a duplicate or late depends on those before it.
Trace trace_events(Graph graph, JobOptions options, const ArchivedRuns& archive,
                   const TraceQuery& query);

}  // namespace millrace
