#pragma once

#include "graph/graph.h"
#include "trace/raw_events.h"
#include "trace/witness.h"

namespace millrace {

/// The steps of `graph` under the same ids, reading its raw events and writing nothing, and after
/// them a sink on each stream that shows its rows to the witness. It takes the sources out of
/// `graph`, and the witness must outlive it.
Graph tapped_graph(Graph& graph, const ArchivedRuns& archive, Witness& witness);

}  // namespace millrace
