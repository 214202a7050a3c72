#pragma once

#include <cstdint>
#include <string>

#include "millrace/time.h"

namespace millrace {

class Replay;

struct JobOptions {
  std::string state_folder;
  /// Whatever, beside the graph and its inputs, makes a bounded job the same job: the pipeline's
  /// text and variables, or a program's own arguments. Only its hash is stored.
  std::string identity;
  int threads = 1;
  /// One budget for state, filters, queues, RocksDB and the sinks.
  std::int64_t memory = std::int64_t{1} << 30;
  Duration checkpoint_interval = std::chrono::seconds(1);
  /// A job that is behind may checkpoint less often, if it keeps rewriting a large state.
  bool may_stretch_interval = false;
  /// State that nothing has touched for this long moves to disk.
  Duration idle_state = std::chrono::minutes(5);
  /// A streaming job stops once it has read its backlog.
  bool catch_up = false;
  /// Start a new run with empty state, whatever the state folder holds.
  bool fresh = false;
  /// Do not stop when nearly every record fails.
  bool keep_going = false;
  /// Take up the stored run, even a finished one, only to retry dead letters: read no source.
  bool retry_only = false;
  /// Set if the run is one.
  Replay* replay = nullptr;
};

}  // namespace millrace
