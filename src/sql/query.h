#pragma once

#include <deque>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/batch_table.h"
#include "sql/database.h"
#include "sql/row_wise.h"

namespace millrace::sql {

/// A user's SELECT over some inputs, run in the sandbox. For one thread at a time.
class Query {
 public:
  struct Table {
    /// What the query may call it.
    std::vector<std::string> names;
    SchemaPtr schema;
  };

  /// Throws PipelineError.
  Query(std::string text, std::vector<Table> tables);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() = default;

  const SchemaPtr& schema() const { return schema_; }
  /// The query as Expressions, if it makes each row from one row of its only input.
  std::optional<RowWise> row_wise();

  /// Takes one batch for each table. Gives all the rows, or why the data made the query fail.
  std::expected<ColumnsPtr, std::string> run(std::span<const Batch> inputs);

 private:
  void create_views();
  Statement prepare();
  [[noreturn]] void refuse(const Error& error);

  std::string text_;
  std::vector<Table> tables_;
  std::span<const Batch> inputs_;
  std::deque<BatchTable> scans_;
  Connection sandbox_;
  SchemaPtr schema_;
  Statement statement_;
};

}  // namespace millrace::sql
