#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/spool/spool.h"
#include "sql/batch_table.h"

namespace millrace {

/// DuckDB's threads each fill row groups of their own. Dealing rows out by the row group leaves one
/// short group in a commit, not one a thread, for DuckDB to log and later compress a second time.
inline constexpr std::int64_t kRowGroup = 122'880;

/// How many threads, up to `most`, so many rows can keep busy.
inline int threads_for(std::int64_t rows, std::int64_t most) {
  return static_cast<int>(std::clamp<std::int64_t>((rows + kRowGroup / 2) / kRowGroup, 1, most));
}

/// Spooled batches, as a table that DuckDB can scan on several threads.
class SpoolScan {
 public:
  /// If `numbered_as` is given, a last column of that name holds each row's place in the order
  /// of the source. The spool and the batches must outlive the scan.
  SpoolScan(const Spool& spool, std::span<const SpooledBatch> batches, int threads,
            const std::string& numbered_as = {});

  std::int64_t rows() const { return bounds_.back(); }
  /// What to write after FROM.
  std::string sql() const { return table_.sql(); }

 private:
  /// The rows from `first` up to `last`, counted across all the batches.
  struct Stretch {
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  sql::BatchTable::Supplier start_scan() const;
  /// The next rows for a thread that has `mine` left to read.
  std::optional<Batch> next(Stretch& mine, std::atomic<std::int64_t>& unclaimed) const;

  const Spool* spool_;
  std::span<const SpooledBatch> batches_;
  SchemaPtr schema_;
  /// Each batch's first row, and then the number of rows.
  std::vector<std::int64_t> bounds_;
  sql::BatchTable table_;
};

}  // namespace millrace
