#pragma once

#include <memory>
#include <vector>

#include "engine/flow.h"
#include "engine/replay.h"
#include "state/state_store.h"

namespace millrace {

/// The operators and sinks of a graph, and the stages that take a round through them.
///
/// All the stateless work between two keyed exchanges is one stage, which any worker runs for a
/// whole round. The keyed steps that it feeds are the next, with a part for each shard.
class Steps {
 public:
  /// One instance of a keyed step, with its tables.
  struct Shard {
    std::unique_ptr<Operator> op;
    std::vector<StateTable*> tables;
    Timestamp watermark = kBeginningOfTime;
  };

  Steps(const Graph& graph, StateStore& store, int workers, int shards, Replay* replay);

  std::vector<Stage> stages();
  /// Empty unless the step is keyed.
  std::vector<Shard>& shards(StepId step) { return instances_[step].shards; }

 private:
  struct Instances {
    /// How many keyed exchanges come before the step, and before what it emits.
    int depth = 0;
    int output_depth = 0;
    /// By worker, each made when first needed.
    std::vector<std::unique_ptr<Operator>> parallel;
    std::vector<Shard> shards;
  };

  void run_stateless(Round& round, int depth, int worker);
  void enter(Round& round, StepId id, int worker);
  void run_shard(Round& round, StepId id, int number);
  static void leave(Turn& turn);
  void write(Round& round, StepId id);

  const Graph& graph_;
  /// Null unless the run is one.
  Replay* replay_;
  std::vector<Instances> instances_;
};

}  // namespace millrace
