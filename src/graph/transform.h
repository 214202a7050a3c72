#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/operator.h"
#include "graph/shape.h"

namespace millrace {

struct TableHome;

/// Gives a keyed operator the home of each StateMap that it declares, by a name of its choice.
using Tables = std::function<TableHome(std::string_view name)>;

/// A step that is checked against its inputs and ready to run. Functions named `plan_...` make
/// them, and throw PipelineError if the step cannot work.
///
/// Batches pass through the parallel operator and then, if there is one, the keyed operator.
struct Transform {
  struct Port {
    /// Empty for the main output.
    std::string name;
    Shape shape;
  };
  std::vector<Port> outputs;

  /// Each thread has an instance, and gives it batches in any order. It keeps no rows between
  /// calls. Before a keyed operator, it sets `Batch::keys` and emits to the port numbered as the
  /// keyed operator's input.
  std::function<std::unique_ptr<Operator>()> parallel;

  /// Each shard has an instance, which gets the rows of its key groups in the order of the source.
  std::function<std::unique_ptr<Operator>(const Tables&)> keyed;

  /// Everything that gives stored state its meaning, in words: "key id:INT64; within 30s". A job
  /// does not resume from state that was stored under other words.
  std::string state_layout;

  /// Lets the step's grouping ancestors know that something reads `Pane::is_last`.
  bool reads_last_pane = false;

  /// What later steps need of a grouping step. The graph sets these before the run.
  struct Demands {
    bool last_pane = false;
    /// Before each new version of a row, the last one is retracted.
    bool superseded_rows = false;
  };
  /// Only a grouping step has them.
  std::shared_ptr<Demands> demands;
};

}  // namespace millrace
