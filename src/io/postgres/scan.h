#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "graph/source.h"
#include "io/postgres/types.h"

namespace millrace::postgres {

/// What a source reads.
struct Reading {
  Address address;
  std::string query;
  /// For messages and dead letters: "table `t` in Postgres at host/db".
  std::string label;
  SchemaPtr declared;
};

/// How far a scan has come.
struct ScanPosition {
  std::int64_t rows = 0;
  /// The sum of those rows' hashes, so their order does not matter.
  std::uint64_t digest = 0;
  /// Nonzero once there are no more.
  std::uint64_t finished = 0;
};

/// Whole rows of a binary COPY.
struct CopiedRows {
  std::string bytes;
  /// Where each ends.
  std::vector<std::size_t> ends;
  std::vector<WireType> types;
  /// Just after them.
  ScanPosition end;
};

/// Runs a query on a thread of its own, a little ahead of the job.
///
/// A snapshot dies with its session. So after a crash or an outage the query starts again, and
/// passes over the rows already taken once their digest shows that they are the same rows.
class Scan {
 public:
  Scan(Reading reading, ScanPosition from, std::int64_t chunk_bytes);

  /// The next rows, if they come within a moment. Throws whatever ended the scan.
  std::optional<CopiedRows> take();
  /// Why no rows are coming for now, or empty.
  std::string waiting_for();

 private:
  void set_waiting_for(std::string reason);
  void fail(std::exception_ptr failure);
  void keep_trying(const std::stop_token& stop);
  void copy(Connection& connection, const std::stop_token& stop);
  void offer(CopiedRows rows, const std::stop_token& stop);
  [[noreturn]] void refuse_changed() const;

  const Reading reading_;
  const std::int64_t chunk_bytes_;
  /// The end of what has been offered. Only the scan's thread uses it.
  ScanPosition offered_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<CopiedRows> queue_;
  std::string waiting_for_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

/// The columns of the query. Throws PipelineError if the server will not run it.
std::vector<Column> columns_read_by(Connection& connection, const Reading& reading);

}  // namespace millrace::postgres
