#pragma once

#include <optional>
#include <string>

#include "millrace/time.h"

namespace millrace {

/// Where a job keeps what its brokers and pipes delivered, and for how long.
struct ArchiveOptions {
  bool enabled = true;
  /// A folder, local or in a bucket. Empty means `archive` in the state folder.
  std::string path;
  std::optional<Duration> retention;
};

}  // namespace millrace
