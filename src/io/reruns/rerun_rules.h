#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/sink.h"
#include "io/reruns/write_disposition.h"

namespace millrace {

/// An input whose rows a target holds.
struct TakenInput {
  std::string run_id;
  std::string name;
  std::int64_t size = 0;
  std::string fingerprint;
  /// False while the run that took it is known not to have finished.
  bool whole = true;
};

/// What a target records in a run's first commit.
std::vector<TakenInput> inputs_taken_by(const SinkContext& run);

/// Dead letters of an earlier run, which a new run will make again.
struct StaleLetters {
  std::string run_id;
  /// The letters of these inputs.
  std::vector<std::string> sources;
  /// That is all of the run's input, so its letters that have no source are stale too.
  bool whole_run = false;
};

/// Only a job's own runs count, since another pipeline finds other faults in the same file.
std::vector<StaleLetters> find_stale_letters(std::span<const TakenInput> taken,
                                             const SinkContext& run);

/// A sink's target, as a new run finds it when it is not empty.
struct OccupiedTarget {
  /// "table `overs` in warehouse.duckdb".
  std::string name;
  std::vector<TakenInput> taken;
  WriteDisposition disposition = WriteDisposition::append;
  bool has_key = false;
  /// The run is a replay of a range, and writes no row outside it.
  bool is_ranged = false;
  /// Further ways out of a refusal, each as a clause: "drop the table".
  std::string choices;
};

/// Throws PipelineError if the run would double the target's rows, or needs it empty.
void check_rerun(const OccupiedTarget& target, const SinkContext& run);

/// Throws PipelineError unless `recorded`, the last epoch that the target has, fits the state.
void check_progress(std::string_view target, Epoch recorded, const SinkContext& run);

/// What to tell the user when `target` is not as the job left it.
std::string disagreement(std::string_view target, std::string_view how);

}  // namespace millrace
