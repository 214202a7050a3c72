#pragma once

#include <span>
#include <vector>

#include "io/bigquery/cursor.h"
#include "io/bigquery/requests.h"

namespace millrace::bigquery {

/// Takes epochs from an outbox to a table, each row once. Without a key they go to a stream of the
/// sink's own, at offsets that follow from the cursor, so that BigQuery knows a replay for one.
class Appender {
 public:
  Appender(WriteApi& api, TableId table, RowFormat format, const SinkContext& run, Cursor cursor);

  /// As Destination::commit().
  void commit(const Outbox& outbox, std::span<const Committable> epochs);

 private:
  /// One commit's requests.
  struct Attempt {
    std::int64_t next_offset = 0;
    /// Waiting to be sent, and where their rows are in the outbox.
    std::vector<Append> appends;
    std::vector<std::vector<RowPlace>> places;
    /// Once there is one, later offsets are unknown and nothing more is queued.
    std::vector<RefusedRow> refused;
  };

  void open_stream();
  void queue(Request request, Attempt& attempt);
  void send(Attempt& attempt);
  [[noreturn]] void lose_stream(const AppendResult& result);

  WriteApi* api_;
  TableId table_;
  RowFormat format_;
  const SinkContext* run_;
  Cursor cursor_;
  /// Every row before this offset is known to have landed.
  std::int64_t landed_;
  /// Rows past the cursor may have landed, and only this stream can tell which.
  bool in_doubt_;
};

}  // namespace millrace::bigquery
