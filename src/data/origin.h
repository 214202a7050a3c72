#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Numbers the records of one Origin.
using RecordId = std::uint32_t;

/// The chunk of a source that some rows were read from, kept so that any can become a dead letter.
struct Origin {
  struct Record {
    /// The source's exact bytes. Null where it has none of its own for a record, as in Parquet.
    std::string_view raw;
    /// Counted from `first_position`.
    std::int64_t position = 0;
  };

  /// A file's path, or a topic and partition.
  std::string source;
  /// Owns what `records` point into.
  std::shared_ptr<const void> storage;
  std::vector<Record> records;
  /// The line, row or offset at which the chunk begins.
  std::int64_t first_position = 0;
};

}  // namespace millrace
