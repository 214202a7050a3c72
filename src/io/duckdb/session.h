#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "graph/sink.h"
#include "io/duckdb/bookkeeping.h"
#include "sql/database.h"

namespace millrace {

/// A DuckDB file, open for writing, which locks it against every other process. Nobody else can
/// change it, so what the session has learnt of it stays true. After a failure, start another.
class Session {
 public:
  enum class File : std::uint8_t { existing, draft };

  /// Throws Unavailable if the file is locked. A draft is made here, and nobody else opens it.
  Session(const std::string& path, const SinkContext& run, File file = File::existing);

  const std::shared_ptr<sql::Database>& database() const { return database_; }
  sql::Connection& connection() { return connection_; }
  Bookkeeping& books() { return books_; }

  /// Gives DuckDB the threads and memory to write `rows` rows with these fields.
  void make_room(std::int64_t rows, const arrow::Schema& fields);
  /// Commits the transaction that is open.
  void commit(bool has_removed_rows);

 private:
  std::int64_t most_threads_;
  std::int64_t threads_ = 1;
  std::int64_t memory_;
  /// The open transaction adds a row group or more to some table.
  bool fills_row_groups_ = false;
  bool has_removed_rows_ = false;
  bool vacuums_ = true;
  std::shared_ptr<sql::Database> database_;
  sql::Connection connection_;
  Bookkeeping books_;
};

}  // namespace millrace
