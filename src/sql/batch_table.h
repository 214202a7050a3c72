#pragma once

#include <functional>
#include <optional>
#include <string>

#include "data/batch.h"
#include "sql/handles.h"

namespace millrace::sql {

/// Batches as a table that any Database can scan, for as long as this lives:
///
///   const BatchTable rows(schema, [&] { return BatchTable::supply(batches); });
///   connection.run("INSERT INTO t FROM " + rows.sql());
///
/// A scan sees the selected rows, and converts only the columns that the query uses.
class BatchTable {
 public:
  /// The next batch, or nothing, and nothing again if asked again. What it throws fails the query.
  using Supplier = std::function<std::optional<Batch>()>;
  /// Starts a scan. One query can start several, even if it names the table only once.
  using Opener = std::function<Supplier()>;

  /// Every scan carries on where the last one stopped, so this is for queries that only project.
  BatchTable(SchemaPtr schema, Supplier supplier);
  /// Up to `threads` of DuckDB's threads join a scan, and each reads its own copy of the supplier
  /// to the end. DuckDB inserts in parallel only if `preserve_insertion_order` is off.
  BatchTable(SchemaPtr schema, Opener opener, int threads = 1);
  BatchTable(const BatchTable&) = delete;
  BatchTable& operator=(const BatchTable&) = delete;
  ~BatchTable();

  /// What to write after FROM.
  std::string sql() const;

  /// Gives each of `batches` in turn. They must outlive it.
  static Supplier supply(std::span<const Batch> batches);

  /// Teaches a new database to scan these tables.
  static void install(duckdb_connection connection);

 private:
  std::string id_;
};

}  // namespace millrace::sql
