#include "io/duckdb/session.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "base/units.h"
#include "io/duckdb/spool_scan.h"

namespace millrace {
namespace {

constexpr std::int64_t kLeastMemory = 32 * kMiB;

std::shared_ptr<sql::Database> database_at(const std::string& path, Session::File file,
                                           std::int64_t memory) {
  sql::Database::Settings settings{
      {"threads", "1"},
      {"memory_limit", message("{}B", memory)},
      // Unless told, DuckDB makes files for its version 0.10, whose text costs twice the CPU.
      {"storage_compatibility_version", "v1.4.0"},
      // With these, each row group is compressed as soon as it is full, by the thread that filled
      // it, and never passes through the log.
      {"preserve_insertion_order", "false"},
      {"write_buffer_row_group_count", "1"},
  };
  if (file == Session::File::draft) return sql::Database::create(path, settings);
  // Closing another descriptor of the file, as a query could, would drop our lock on it.
  settings["enable_external_access"] = "false";
  return sql::Database::open(path, sql::Database::Access::write, settings);
}

int count_columns(const arrow::FieldVector& fields) {
  int columns = 0;
  for (const auto& field : fields) columns += 1 + count_columns(field->type()->fields());
  return columns;
}

}  // namespace

Session::Session(const std::string& path, const SinkContext& run, File file)
    : most_threads_(run.threads),
      memory_(std::max(run.memory, kLeastMemory)),
      database_(database_at(path, file, memory_)),
      connection_(database_),
      books_(connection_, run.run_id) {
  if (file == File::existing) books_.read(path);
}

void Session::make_room(std::int64_t rows, const arrow::Schema& fields) {
  fills_row_groups_ |= rows >= kRowGroup;
  // What DuckDB cannot evict while a thread fills a row group.
  const std::int64_t per_thread = kLeastMemory + count_columns(fields.fields()) * kMiB;
  if (per_thread > memory_) {
    memory_ = per_thread;
    connection_.run(message("SET memory_limit = '{}B'", memory_));
  }
  // DuckDB's threads spin while they wait for each other, so it gets none that it cannot keep busy.
  const std::int64_t allowed = std::min(most_threads_, memory_ / per_thread);
  const std::int64_t threads = threads_for(rows, allowed);
  if (threads != threads_) {
    threads_ = threads;
    connection_.run(message("SET threads = {}", threads_));
  }
}

void Session::commit(bool has_removed_rows) {
  // A large append ends in one short row group, which is not worth compressing its neighbours again
  // for. Small appends and removed rows do need DuckDB's tidying, which may come much later.
  has_removed_rows_ |= has_removed_rows;
  const bool vacuums = !std::exchange(fills_row_groups_, false) || has_removed_rows_;
  if (vacuums != std::exchange(vacuums_, vacuums)) {
    connection_.run(vacuums ? "RESET max_vacuum_tasks" : "SET max_vacuum_tasks = 0");
  }
  connection_.run("COMMIT");
}

}  // namespace millrace
