#pragma once

#include <memory>

#include "host/disk.h"
#include "state/cold_store.h"

namespace millrace::simulator {

/// RocksDB's twin, with no threads of its own. A snapshot is one file on `disk`.
std::unique_ptr<ColdStore> make_memory_cold_store(Disk& disk);

}  // namespace millrace::simulator
