#pragma once

#include <algorithm>
#include <cstdint>

#include "base/units.h"
#include "engine/job_options.h"
#include "state/state_store.h"

namespace millrace {

/// How a job divides its threads and its one memory budget.
struct Budget {
  explicit Budget(const JobOptions& options)
      : shards(std::min(options.threads, 32)),
        rounds(2 * options.threads + 2),
        // A round in flight takes about four times its chunk, and all of them a tenth of memory.
        chunk_bytes(std::clamp(options.memory / 40 / rounds, 64 * kKiB,
                               std::max(2 * kMiB, shards * 256 * kKiB))),
        state{.memory = options.memory * 35 / 100,
              .idle = options.idle_state,
              .journal_bytes = 640 * kMiB / shards},
        cold_cache(options.memory * 6 / 100),
        sinks(options.memory * 18 / 100) {}

  int shards;
  /// How many may be in flight, which bounds every queue.
  int rounds;
  std::int64_t chunk_bytes;
  StateLimits state;
  std::int64_t cold_cache;
  std::int64_t sinks;
};

}  // namespace millrace
