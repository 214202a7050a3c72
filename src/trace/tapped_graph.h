#pragma once

#include <functional>

#include "engine/job_options.h"
#include "engine/ledger.h"
#include "graph/graph.h"

namespace millrace {

/// Called on any of the job's threads.
using Look = std::function<void(const Batch&)>;

struct Taps {
  /// Gives what to read in place of a step's source. It must end.
  std::function<std::unique_ptr<Source>(std::unique_ptr<Source>, const Step&)> stand_in;
  /// Asked once for each stream, in the order of the steps.
  std::function<Look(Stream)> look_at;
  Look dead_letters;
};

/// Runs the steps of `graph` from empty state in a temporary folder, with no sink but the taps. It
/// takes the sources out of `graph`. The steps keep their ids in the ledger, and the taps follow.
Ledger run_tapped(Graph& graph, JobOptions options, const Taps& taps);

}  // namespace millrace
