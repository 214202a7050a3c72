#include "io/duckdb/query_warehouse.h"

#include <chrono>
#include <thread>

#include "base/text.h"
#include "host/disk.h"
#include "io/duckdb/query_service.h"

namespace millrace {
namespace {

using Access = sql::Database::Access;

/// A job has the lock but does not answer while it opens or closes the file.
constexpr auto kPatience = std::chrono::seconds(10);
constexpr auto kPause = std::chrono::milliseconds(10);

void query_files(const std::string& sql, const OnRows& on_rows) {
  try {
    sql::Connection connection(sql::Database::in_memory());
    run_statements(connection, sql, nullptr, on_rows);
  } catch (const sql::Error& error) {
    throw PipelineError(error.what());
  }
}

void query_database(const std::string& file, const std::string& sql, const OnRows& on_rows) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  // Readers can share the file, so it is opened for writing only once a statement needs that.
  Access access = Access::read;
  while (!QueryService::ask(file, sql, on_rows)) {
    std::shared_ptr<sql::Database> database;
    try {
      database = sql::Database::open(file, access);
    } catch (const Unavailable&) {
      if (std::chrono::steady_clock::now() > deadline) throw;
      std::this_thread::sleep_for(kPause);
      continue;
    }
    try {
      sql::Connection connection(std::move(database));
      run_statements(connection, sql, nullptr, on_rows);
      return;
    } catch (const sql::Error& error) {
      if (access == Access::write || !needs_to_write(error)) throw PipelineError(error.what());
      access = Access::write;
    }
  }
}

}  // namespace

void query_warehouse(const std::string& path, const std::string& sql, const OnRows& on_rows) {
  if (path == ":memory:") return query_files(sql, on_rows);
  if (!local_disk().exists(path)) {
    throw PipelineError(message("there is no warehouse at {}.", path), path);
  }
  // A slow reader would lock a job out of the file, or be cut off when a job lets go of it.
  spool_rows([&](const OnRows& keep) { query_database(real_path(path), sql, keep); }, on_rows);
}

}  // namespace millrace
