#include "flink/topology.h"

#include <algorithm>

#include "base/text.h"
#include "graph/step_facts.h"

namespace millrace::flink {
namespace {

/// The steps that rows reach from `roots` without crossing a shuffle.
std::vector<StepId> entered_from(const Graph& graph, const auto& is_root) {
  std::vector<StepId> entered;
  const auto is_here = [&](Stream input) {
    const Step& from = graph.steps()[input.step];
    if (is_root(input.step)) return true;
    // Of a keyed step that is only entered here, just the rows that it turns away stay.
    const bool stays = !is_keyed(from) || from.error_port == input.port;
    return stays && std::holds_alternative<Transform>(from.work) &&
           std::ranges::contains(entered, input.step);
  };
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    if (std::ranges::any_of(graph.steps()[id].inputs, is_here)) entered.push_back(id);
  }
  return entered;
}

bool depends_on_order(const Step& step) {
  if (const auto* write = std::get_if<Step::Write>(&step.work)) return write->sink->has_key();
  return is_keyed(step) && !groups_by_window(step);
}

/// Spreading rows by one key loses their order under another. Nobody expects that of a step which
/// only drops rows, so it is not spread if the last row of a key is to win after it.
bool must_keep_order(const Graph& graph, const Vertex& vertex) {
  return is_deduplicate(graph.steps()[*vertex.keyed]) &&
         std::ranges::any_of(vertex.entered,
                             [&](StepId id) { return depends_on_order(graph.steps()[id]); });
}

template <class Work>
auto is_a(const Graph& graph) {
  return [&graph](StepId id) { return std::holds_alternative<Work>(graph.steps()[id].work); };
}

}  // namespace

Topology topology_of(const Graph& graph, int parallelism) {
  Topology vertices{{.name = "sources",
                     .parallelism = parallelism,
                     .entered = entered_from(graph, is_a<Step::Read>(graph))}};
  Vertex sinks{.name = "sinks", .entered = entered_from(graph, is_a<Step::Write>(graph))};
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    // A sink is entered to make dead letters of what its target refuses.
    if (is_sink(step) && !std::ranges::contains(sinks.entered, id)) {
      sinks.entered.insert(std::ranges::upper_bound(sinks.entered, id), id);
    }
    if (!is_keyed(step)) continue;
    Vertex vertex{.name = message("step {}", step.name),
                  .keyed = id,
                  .entered = entered_from(graph, [id](StepId other) { return other == id; })};
    vertex.parallelism = must_keep_order(graph, vertex) ? 1 : parallelism;
    for (int sender = 0; sender < std::ssize(vertices); ++sender) {
      if (std::ranges::contains(vertices[sender].entered, id)) vertex.senders.push_back(sender);
    }
    vertices.push_back(std::move(vertex));
  }
  for (int sender = 0; sender < std::ssize(vertices); ++sender) sinks.senders.push_back(sender);
  vertices.push_back(std::move(sinks));
  return vertices;
}

}  // namespace millrace::flink
