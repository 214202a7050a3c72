#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/duckdb/table_name.h"
#include "io/reruns/rerun_rules.h"
#include "sql/database.h"

namespace millrace {

/// How many rows `FROM rows` gives.
std::int64_t count_of(sql::Connection& connection, const std::string& rows);

/// What a warehouse knows of its tables and of the runs that wrote them, while the file stays
/// open. docs/state-format.md specifies the records.
class Bookkeeping {
 public:
  /// Of an empty warehouse, until read().
  Bookkeeping(sql::Connection& connection, std::string run_id);
  /// Changes nothing. Throws JobError if the records are in another format.
  void read(const std::string& path);

  std::string sql(const TableName& table) const { return table.sql(database_); }
  bool exists(const TableName& table) const { return tables_.contains(table.id()); }
  /// Replaces any table of that name. `columns` are their definitions.
  void create(const TableName& table, const std::string& columns);
  /// Whether the table is known to have the columns that the run writes.
  bool is_fitted(const TableName& table) const { return fitted_.contains(table.id()); }
  void mark_fitted(const TableName& table) { fitted_.insert(table.id()); }
  /// Comes before any record is written.
  void create_records();

  /// The last epoch that the step has committed in this run, or 0.
  Epoch epoch_of(const std::string& step) const;
  bool has_committed(const std::string& step, const TableName& table) const;
  bool has_any_step_committed(const TableName& table) const;
  void record_progress(const std::string& step, const TableName& table, Epoch epoch);
  /// Other runs can no longer resume into the table.
  void forget_other_runs(const TableName& table);

  std::vector<TakenInput> inputs_of(const TableName& table);
  void record_inputs(const TableName& table, std::span<const TakenInput> inputs);
  /// The run has finished.
  void mark_inputs_whole(const TableName& table);
  void forget_inputs(const TableName& table);

  /// Notes which of the table's dead letters are this run's. `letters` is what to put after FROM.
  void record_letters(const TableName& table, const std::string& letters);
  /// Deletes the letters that other runs made of what `run` reads again, and counts them.
  std::int64_t delete_letters_read_again(const TableName& table, const SinkContext& run);

 private:
  struct Progress {
    std::string table;
    Epoch epoch = 0;
  };

  std::string records(const char* name) const { return sql({kBookkeepingSchema, name}); }
  bool has_records() const { return exists({kBookkeepingSchema, "progress"}); }

  sql::Connection* connection_;
  std::string run_id_;
  std::string database_;
  std::set<std::string> tables_;
  std::set<std::string> fitted_;
  /// The records began while the file was open, so they hold nothing of other runs.
  bool records_are_new_ = false;
  /// This run's, by step.
  std::map<std::string, Progress> progress_;
};

}  // namespace millrace
