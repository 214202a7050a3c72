#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/types.h"
#include "millrace/errors.h"
#include "sql/handles.h"

namespace millrace::sql {

/// DuckDB refused or failed. what() is its own message.
class Error : public JobError {
 public:
  explicit Error(const std::string& message, duckdb_error_type type = DUCKDB_ERROR_INVALID)
      : JobError(message), type_(type) {}

  /// Known only for a failure while running a statement.
  duckdb_error_type type() const { return type_; }
  /// The message, without DuckDB's "Binder Error: " or the like, and without its copy of the query.
  std::string explanation() const;
  /// The first line of that.
  std::string summary() const;

 private:
  duckdb_error_type type_;
};

/// What a statement returned, in our types: see from_duckdb().
class Result {
 public:
  /// Takes ownership. Throws Error if the result is a failure.
  explicit Result(duckdb_result result);

  SchemaPtr schema() const;
  /// The next `max_rows` rows or slightly more, or null after the last.
  ColumnsPtr next(std::int64_t max_rows = 8192);
  /// All the rows that are left. Never null.
  ColumnsPtr rest();
  /// The same, with each value as a person reads it. For small answers, such as the catalogue's.
  std::vector<std::vector<std::optional<std::string>>> texts();

  std::int64_t rows_changed() const;
  /// False for a statement such as CREATE or INSERT.
  bool is_query() const;

 private:
  struct Release {
    void operator()(duckdb_result* result) const;
  };

  void check() const;
  ColumnsPtr read(std::int64_t max_rows);

  std::unique_ptr<duckdb_result, Release> result_;
  bool exhausted_ = false;
};

/// A prepared statement. It must not outlive its connection.
class Statement {
 public:
  explicit Statement(duckdb_prepared_statement statement) : statement_(statement) {}

  /// The parameters, `$1` and on, are passed as text, which DuckDB casts to what it needs.
  Result run(const std::vector<std::string>& parameters = {});
  /// Computes rows as they are asked for, until the connection is used for anything else.
  Result stream();

  /// The columns that it will return.
  SchemaPtr schema() const;
  bool is_select() const;
  duckdb_prepared_statement handle() const { return statement_.get(); }

 private:
  Owned<duckdb_prepared_statement, duckdb_destroy_prepare> statement_;
};

/// Safe on any thread. It knows BatchTables, and never installs or loads an extension by itself.
class Database {
 public:
  /// DuckDB's options by name: `threads`, `memory_limit`.
  using Settings = std::map<std::string, std::string>;
  enum class Access : std::uint8_t { read, write };

  static std::shared_ptr<Database> in_memory(const Settings& settings = {});

  /// A file lock belongs to the whole process, so all who open one file share one instance, with
  /// the settings of the first. Throws Unavailable while another process has the file locked, or
  /// if it is wanted for writing while this one has it open to read.
  static std::shared_ptr<Database> open(const std::string& path, Access access,
                                        const Settings& settings = {});

  /// Makes a file that nobody else opens while this lives.
  static std::shared_ptr<Database> create(const std::string& path, const Settings& settings);

  /// Use in_memory(), open() or create().
  Database(const std::string& path, Settings settings);

  duckdb_database handle() const { return database_.get(); }

 private:
  friend class Connection;

  Owned<duckdb_database, duckdb_close> database_;
  /// Whether the file is attached to an instance that began in memory.
  bool is_attached_ = false;
};

/// DuckDB takes as long to start as a small job takes to run. While this lives, an instance starts
/// on another thread, for the first Database::create() to take.
class HeadStart {
 public:
  HeadStart();
  HeadStart(HeadStart&&) = delete;
  ~HeadStart();
};

/// For one thread at a time. It keeps its database open. Every failure throws Error.
class Connection {
 public:
  explicit Connection(std::shared_ptr<Database> database);

  /// Runs one or more statements, and returns the result of the last.
  Result run(const std::string& statements);
  /// Runs one statement with parameters.
  Result run(const std::string& statement, const std::vector<std::string>& parameters);
  /// Takes exactly one statement.
  Statement prepare(const std::string& statement);

  /// Stops what is running. Safe on any thread.
  void interrupt() const { duckdb_interrupt(handle()); }
  duckdb_connection handle() const { return connection_.get(); }

 private:
  std::shared_ptr<Database> database_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
};

}  // namespace millrace::sql
