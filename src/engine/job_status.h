#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/ledger.h"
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

struct JobStatus {
  Phase phase = Phase::starting;
  bool resumed = false;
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
};

}  // namespace millrace
