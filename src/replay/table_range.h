#pragma once

#include <string>

#include "engine/manifest.h"
#include "graph/graph.h"

namespace millrace {

/// The rows of one sink that a replay of a range replaces: those whose `field` lies in `times`.
struct TableRange {
  /// Throws PipelineError if no such rows could be right. `stored` is empty if there is no state.
  TableRange(const Graph& graph, StepId sink, Window wanted, const Manifest& stored);

  /// Throws PipelineError if `field` turns out not to hold the time that it was taken for.
  Batch confine(const Batch& rows) const;
  Rewrite rewrite() const;

  std::string step;
  std::string field;
  /// The field holds the start of each row's window, rather than the time of its event.
  bool by_window = false;
  Window times;
  /// All the event time that those rows are made of.
  Window widened;
  /// How long before a time an event can be that bears on it.
  Duration reach{};
};

/// The steps before a sink that can hold rows back until the watermark moves.
std::vector<const Step*> holders_before(const Graph& graph, StepId sink);

std::string time_sql(Timestamp time);

}  // namespace millrace
