#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "millrace/time.h"
#include "state/cold_store.h"

namespace millrace {

class StateTable;

struct StateLimits {
  /// For the entries and filters of every table together.
  std::int64_t memory;
  /// Entries that nothing has touched for this long move to disk.
  Duration idle;
  /// A table saves to disk once a restart would replay more than this.
  std::int64_t journal_bytes;
  /// Work in pieces of about this many entries, and put up with this much garbage.
  std::uint32_t stride = 8192;
};

/// What all the tables of a job share: the disk tier and the memory budget.
struct StateStore {
  std::unique_ptr<ColdStore> cold;
  StateLimits limits;

  /// Tables enrol as they are made, which is before any thread starts.
  std::vector<StateTable*> tables;
  std::atomic<std::int64_t> entry_memory = 0;
  std::atomic<std::int64_t> filter_memory = 0;

  std::int64_t memory() const { return entry_memory + filter_memory; }
};

}  // namespace millrace
