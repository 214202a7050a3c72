#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/duckdb/duckdb_sink.h"
#include "io/duckdb/session.h"
#include "io/spool/spool.h"
#include "io/tables/outbox.h"

namespace millrace {

/// Takes one sink's rows from its spool to its table.
class TableWriter {
 public:
  TableWriter(DuckDbSinkOptions options, TableName table, SchemaPtr schema, SinkContext context);

  /// Before the run. Throws PipelineError unless the warehouse suits the sink and the state.
  void check(sql::Connection& connection, Bookkeeping& books);
  void check_without_warehouse() const;

  /// Applies, in the caller's transaction, those of `epochs` that the warehouse lacks. Given
  /// `refused`, it first looks for rows that break the table's constraints, and stops if any do.
  std::int64_t apply(Session& session, std::span<const Committable> epochs,
                     std::vector<RefusedRow>* refused = nullptr);
  /// Follows once that transaction is durable.
  void finish(std::span<const Committable> epochs);

  void rewrite(const Rewrite& rewrite) { options_.table.rewrite(rewrite); }

  Spool& spool() { return spool_; }
  /// Takes the spool's place if the table has constraints, since then rows can be refused.
  std::optional<Outbox>& outbox() { return outbox_; }
  const SinkContext& context() const { return context_; }
  const TableName& table() const { return table_; }
  const SchemaPtr& schema() const { return schema_; }
  const std::vector<std::string>& key() const { return options_.table.key; }
  bool truncates() const { return options_.table.truncates(); }
  /// Whether this run has committed to the table, or is about to, as the sink was opened.
  bool had_begun() const { return had_begun_; }

 private:
  std::int64_t apply_spooled(Session& session, std::span<const Committable> epochs);
  std::int64_t apply_held(Session& session, std::span<const Committable> epochs,
                          std::vector<RefusedRow>* refused);
  /// The fields that the table lacks. Throws PipelineError if it differs in any other way.
  arrow::FieldVector missing_columns(sql::Connection& connection, const Bookkeeping& books) const;
  /// Makes way for the run's first rows, and counts the rows that it removes.
  std::int64_t begin_run(sql::Connection& connection, Bookkeeping& books) const;
  void create_table(Bookkeeping& books) const;
  /// Creates the table, or adds the columns that it lacks.
  void fit_table(sql::Connection& connection, Bookkeeping& books) const;
  void check_rewritten_rows(sql::Connection& connection, const Bookkeeping& books) const;
  void check_still_there(const Bookkeeping& books) const;
  bool replaces_table(const Bookkeeping& books) const;
  std::string label() const;

  DuckDbSinkOptions options_;
  TableName table_;
  SchemaPtr schema_;
  SinkContext context_;
  Spool spool_;
  std::optional<Outbox> outbox_;
  bool had_begun_;
  Epoch committed_;
};

}  // namespace millrace
