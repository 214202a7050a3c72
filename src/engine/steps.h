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

  /// With every shard of every keyed step.
  Steps(const Graph& graph, StateStore& store, int workers, int shards, Replay* replay);
  /// With none yet, for a process that runs only part of a job.
  Steps(const Graph& graph, int workers, Replay* replay = nullptr);

  /// Says among how many shards a keyed step's rows are divided, wherever those run.
  void divide(StepId step, int shards) { instances_[step].divided_among = shards; }
  void add_shard(StepId id, StateStore& store, KeyGroups groups);

  /// A checkpoint's round writes the journals in `folder`.
  std::vector<Stage> stages(const StateFolder& folder);
  /// Empty unless the step is keyed.
  std::vector<Shard>& shards(StepId step) { return instances_[step].shards; }

  // What the stages do with one step.

  /// Its stateless part, which fills the inboxes of a keyed step or a sink.
  void enter(Round& round, StepId id, int worker);
  void run_shard(Round& round, StepId id, int number);
  /// Puts together what the shards of a keyed step emitted.
  static void leave(Turn& turn);
  void write(Round& round, StepId id);

 private:
  struct Instances {
    /// How many keyed exchanges come before the step, and before what it emits.
    int depth = 0;
    int output_depth = 0;
    /// By worker, each made when first needed.
    std::vector<std::unique_ptr<Operator>> parallel;
    int divided_among = 0;
    std::vector<Shard> shards;
  };

  void run_stateless(Round& round, int depth, int worker);
  void save_shard(Round& round, StepId id, int number, const StateFolder& folder);

  const Graph& graph_;
  /// Null unless the run is one.
  Replay* replay_;
  std::vector<Instances> instances_;
};

}  // namespace millrace
