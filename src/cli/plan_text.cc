#include "cli/plan_text.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cli/status_text.h"
#include "graph/step_facts.h"
#include "model/windowing_rules.h"

namespace millrace {
namespace {

std::string fact(std::string_view label, std::string_view text) {
  constexpr std::size_t kLabelWidth = 9;
  return message("  {}{}{}\n", label, std::string(kLabelWidth - label.size(), ' '), text);
}

std::string inputs_of(const Graph& graph, const Step& step) {
  std::vector<std::string> names;
  names.reserve(step.inputs.size());
  for (const Stream input : step.inputs) names.push_back(stream_name(graph, input));
  return join(names);
}

/// Fields that only pass through are not listed again.
std::string fields_of(const Graph& graph, const Step& step, const Shape& output) {
  std::string all = describe(*output.schema);
  if (step.inputs.size() != 1) return all;
  const std::string before = describe(*graph.shape(step.inputs.front()).schema);
  if (all == before) return "the same fields";
  return all.starts_with(before + ", ") ? "the same fields" + all.substr(before.size()) : all;
}

std::string facts_of(const Graph& /*graph*/, const Step& /*step*/, const Step::Read& read) {
  const auto& [field, unit, max_delay] = read.event_time;
  if (field.empty()) return "";
  return fact("time", max_delay
                          ? message("{}, up to {} out of order", field, format_duration(*max_delay))
                          : field);
}

std::string facts_of(const Graph& graph, const Step& step, const Transform& transform) {
  std::string facts = fact("reads", inputs_of(graph, step));
  if (transform.keyed) facts += fact("keeps", transform.state_layout);
  if (step.outputs.empty()) return facts;
  const Windowing& windowing = step.outputs.front().shape.windowing;
  const bool changed = windowing != graph.shape(step.inputs.front()).windowing;
  return changed ? facts + fact("windows", describe(windowing)) : facts;
}

std::string facts_of(const Graph& graph, const Step& step, const Step::Write& write) {
  return fact("reads", write.dead_letters ? "the failures of every step without `error_handling`"
                                          : inputs_of(graph, step)) +
         fact("writes", write.sink->describe());
}

}  // namespace

std::string plan_text(const Graph& graph) {
  std::string plan;
  const std::vector<Stream>& letters = graph.steps().back().inputs;
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    plan += step.name.ends_with(step.type) ? step.name : message("{} ({})", step.name, step.type);
    plan += "\n";
    plan += std::visit([&](const auto& work) { return facts_of(graph, step, work); }, step.work);
    for (int port = 0; port < std::ssize(step.outputs); ++port) {
      if (std::ranges::contains(letters, Stream{id, port})) continue;
      const auto& [name, shape] = step.outputs[port];
      plan += fact("gives",
                   (name.empty() ? "" : message("[{}] ", name)) + fields_of(graph, step, shape));
    }
  }
  return plan + message("\nA {} job of {}.\n", graph.bounded() ? "bounded" : "streaming",
                        count_of(std::ssize(graph.steps()), "step"));
}

}  // namespace millrace
