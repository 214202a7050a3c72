#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/ledger.h"
#include "engine/vitals.h"
#include "graph/sink.h"

namespace millrace {

enum class Phase : std::uint8_t {
  starting,
  running,
  stopping,
  draining,
  /// Checkpointed, and the same command carries on.
  stopped,
  finished,
  /// An earlier run finished this job, so this one changed nothing.
  already_finished,
};

inline std::string_view phase_name(Phase phase) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"starting", "running", "stopping", "draining", "stopped", "finished", "already_finished"});
  return kNames.at(std::to_underlying(phase));
}

struct JobStatus {
  Phase phase = Phase::starting;
  bool resumed = false;
  /// When the run began, in this process or an earlier one.
  Timestamp began_at;
  Ledger ledger;
  /// The least of the sources'.
  Timestamp watermark = kBeginningOfTime;
  std::optional<std::int64_t> bytes_left;
  /// The last durable checkpoint, and the last that every sink has committed.
  Epoch checkpointed = 0;
  Epoch committed = 0;
  std::int64_t state_in_memory = 0;
  std::int64_t state_on_disk = 0;
  /// Why a sink is not taking commits, if one is not.
  std::string waiting_for;
  Vitals vitals;
};

/// Is shown the dead letters of each step as they are made, on any thread.
using LetterWatcher = std::function<void(std::string_view step, const Batch& letters)>;

}  // namespace millrace
