#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/sink.h"
#include "io/duckdb/query_service.h"
#include "io/duckdb/table_writer.h"

namespace millrace {

/// One DuckDB file, to which all of a run's tables commit in one transaction. DuckDB locks the
/// file against every other process, so it is held only until rest().
class Warehouse final : public Destination {
 public:
  /// The one that the run's other sinks to that file have, if any.
  static std::shared_ptr<Warehouse> shared_by(const std::string& path, const SinkContext& run);

  /// Use shared_by().
  explicit Warehouse(std::string path) : path_(std::move(path)) {}

  /// Throws PipelineError if the writer's table does not suit it, and Unavailable if the file is
  /// locked.
  void enrol(std::shared_ptr<TableWriter> writer);

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override;
  void rest() override;

 private:
  void hold();
  void tune(sql::Connection& connection) const;
  std::vector<CommitCount> transact(std::span<const Committable> epochs);

  std::string path_;
  std::vector<std::shared_ptr<TableWriter>> writers_;
  std::shared_ptr<sql::Database> database_;
  std::unique_ptr<QueryService> queries_;
  bool tuned_ = false;
};

}  // namespace millrace
