#pragma once

#include <string>
#include <vector>

#include "engine/ledger.h"
#include "trace/witness.h"

namespace millrace {

/// What one step did with an event, or with one of the rows made of it.
struct TraceVerdict {
  std::string step;
  /// One word: "read", "passed", "changed", "filtered", "duplicate", "grouped", "held", "written",
  /// "fed", or the kind of a dead letter.
  std::string verdict;
  std::string detail;
};

/// In the order of the graph. `ledger` is of the run in which the trail was seen.
std::vector<TraceVerdict> verdicts_on(const EventTrail& trail, const Graph& graph,
                                      const Ledger& ledger);

}  // namespace millrace
