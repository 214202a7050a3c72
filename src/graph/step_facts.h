#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace millrace {

// What can be told of a step of a graph, whichever front end built it.

/// Null unless the step is a source of that kind.
template <class Kind>
Kind* source_as(const Step& step) {
  const auto* read = std::get_if<Step::Read>(&step.work);
  return read == nullptr ? nullptr : dynamic_cast<Kind*>(read->source.get());
}

/// Null unless the step is a sink of that kind.
template <class Kind>
Kind* sink_as(const Step& step) {
  const auto* write = std::get_if<Step::Write>(&step.work);
  return write == nullptr ? nullptr : dynamic_cast<Kind*>(write->sink.get());
}

inline bool is_source(const Step& step) { return std::holds_alternative<Step::Read>(step.work); }
inline bool is_sink(const Step& step) { return std::holds_alternative<Step::Write>(step.work); }
/// It is the pipeline's sink for dead letters.
bool is_letter_sink(const Step& step);

/// It is a transform with state.
bool is_keyed(const Step& step);
/// It is keyed and collects rows by window, so it forgets them in time.
bool groups_by_window(const Step& step);
/// It is keyed, but holds no row back and changes none.
bool is_deduplicate(const Step& step);

/// "Step", or "Step.output".
std::string stream_name(const Graph& graph, Stream stream);

/// The step and everything downstream of it, in the order of the graph.
std::vector<StepId> descendants(const Graph& graph, StepId step);

}  // namespace millrace
