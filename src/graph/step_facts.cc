#include "graph/step_facts.h"

#include <algorithm>

#include "base/text.h"

namespace millrace {

bool is_letter_sink(const Step& step) {
  return is_sink(step) && std::get<Step::Write>(step.work).dead_letters;
}

bool is_keyed(const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  return transform != nullptr && transform->keyed;
}

bool groups_by_window(const Step& step) {
  const auto* transform = std::get_if<Transform>(&step.work);
  return transform != nullptr && transform->demands != nullptr;
}

bool is_deduplicate(const Step& step) { return step.type == "Deduplicate"; }

std::string stream_name(const Graph& graph, Stream stream) {
  const Step& step = graph.steps()[stream.step];
  const std::string& port = step.outputs[stream.port].name;
  return port.empty() ? step.name : message("{}.{}", step.name, port);
}

std::vector<StepId> descendants(const Graph& graph, StepId step) {
  std::vector<StepId> found{step};
  for (StepId id = step + 1; id < std::ssize(graph.steps()); ++id) {
    const auto is_found = [&](Stream input) { return std::ranges::contains(found, input.step); };
    if (std::ranges::any_of(graph.steps()[id].inputs, is_found)) found.push_back(id);
  }
  return found;
}

}  // namespace millrace
