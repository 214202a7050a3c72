#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace millrace::flink {

/// One Flink operator: the sources, or one keyed step, or the sinks. Stateless steps have none of
/// their own, and run wherever their rows are.
struct Vertex {
  /// Its state belongs to this.
  std::string name;
  std::optional<StepId> keyed;
  int parallelism = 1;
  /// The steps whose stateless part runs here, in order.
  std::vector<StepId> entered;
  /// The vertices that send it parcels. All of them send to the sinks, which keep the ledger.
  std::vector<int> senders;
};

/// The sources come first and the sinks last.
using Topology = std::vector<Vertex>;

Topology topology_of(const Graph& graph, int parallelism);

}  // namespace millrace::flink
