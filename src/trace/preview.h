#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/job_options.h"
#include "engine/ledger.h"
#include "graph/graph.h"

namespace millrace {

struct Preview {
  /// What left a step by one output.
  struct Outflow {
    /// "Step", or "Step.output".
    std::string name;
    SchemaPtr schema;
    std::vector<Batch> first_rows;
    std::int64_t rows = 0;
  };

  std::vector<Outflow> outflows;
  Outflow dead_letters;
  Ledger ledger;
  /// A source has more than was read.
  bool is_cut_short = false;
  /// Why the job failed. There is then no ledger, but the rows up to there may show the cause.
  std::optional<std::string> failure;
};

/// Runs the graph over the start of its input with no sink, and keeps the first `rows` of each
/// step. A source that cannot be looked at without harm is read from its archive, under `archive`.
Preview preview_of(Graph graph, JobOptions options, const std::string& archive, std::int64_t rows);

}  // namespace millrace
