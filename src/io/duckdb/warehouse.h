#pragma once

#include <map>
#include <memory>
#include <optional>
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

  /// Commits to one table, counts what that changed, and rolls back.
  std::optional<Difference> preview(const TableWriter& of, std::span<const Committable> epochs);

 private:
  using EpochsByStep = std::map<std::string, std::vector<Committable>>;

  const SinkContext& run() const { return writers_.front()->context(); }
  Session& hold(const SinkContext& run);
  /// Makes the file, with these epochs in it.
  std::vector<CommitCount> create(const EpochsByStep& epochs);
  std::vector<CommitCount> transact(Session& session, const EpochsByStep& epochs);
  /// After a commit has failed: what would leave out the rows that break a table's constraints.
  std::vector<Amendment> find_refused(const EpochsByStep& epochs);

  std::string path_;
  std::vector<std::shared_ptr<TableWriter>> writers_;
  std::optional<Session> session_;
  std::optional<QueryService> queries_;
};

}  // namespace millrace
