#pragma once

#include <string>
#include <vector>

#include "io/postgres/table_name.h"
#include "io/postgres/types.h"
#include "io/reruns/rerun_rules.h"
#include "io/tables/columns.h"

namespace millrace::postgres {

/// A sink's table, and Millrace's records of it, for the length of one transaction. The records
/// are two tables in the same schema: docs/state-format.md specifies them.
class Target {
 public:
  /// Begins the transaction, once no other job's is writing the table.
  Target(Connection& connection, const TableName& name, const SinkContext& run);

  /// Quoted, with its schema.
  const std::string& sql() const { return sql_; }
  bool exists() const { return exists_; }
  bool has_rows();

  std::vector<Column> columns();
  /// The same columns, in the same order.
  std::vector<StoredColumn> stored(const std::vector<Column>& columns);
  void create(const arrow::Schema& schema, const std::vector<std::string>& key);
  void add_column(const arrow::Field& field);
  /// Returns how many rows it removed.
  std::int64_t truncate();
  std::int64_t remove(const std::string& condition);

  /// From now on it stands for an empty temporary table with the columns of `rows`, which is what
  /// to put after FROM. That has no constraint, trigger or default of the real one.
  void use_scratch_like(const std::string& rows);

  /// The last epoch that this sink has committed in this run, or 0.
  Epoch epoch() const { return epoch_; }
  /// Whether this or another sink has committed to the table in this run.
  bool run_has_begun() const { return run_has_begun_; }
  void record_progress(Epoch epoch);

  std::vector<TakenInput> inputs();
  void forget_inputs();
  void record_inputs();

  /// Makes the records' tables, if they are missing.
  void create_records();

 private:
  void lock(const std::string& name);

  Connection* connection_;
  const SinkContext* run_;
  std::string name_;
  std::string sql_;
  std::string progress_;
  std::string inputs_;
  bool exists_;
  bool has_records_;
  Epoch epoch_ = 0;
  bool run_has_begun_ = false;
};

}  // namespace millrace::postgres
