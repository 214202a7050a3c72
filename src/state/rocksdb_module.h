#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "state/cold_store.h"

namespace millrace {

/// Most jobs fit in memory, so RocksDB is loaded only by those that spill.
struct RocksDbModule {
  static constexpr auto kName = "rocksdb";

  /// The store is empty, and opens with its first run or restore.
  std::unique_ptr<ColdStore> (*make)(std::string folder, std::int64_t memory, int shards);
};

}  // namespace millrace
