#pragma once

#include <expected>
#include <string>
#include <vector>

#include "data/batch.h"
#include "sql/database.h"

namespace millrace::sql {

/// A connection for users' SQL, to an empty database that can reach no file and no network. The
/// process has one, opened on first use. A query runs on the thread that calls it and no other,
/// and division by zero gives NULL.
Connection connect_to_sandbox();

/// All the rows of a query, or the reason why its data made it fail. A fault of DuckDB's or of the
/// machine's throws Error.
std::expected<ColumnsPtr, std::string> try_query(Statement& query);

/// What a statement's column should be selected as. DuckDB sums integers into a HUGEINT, which a
/// pipeline wants as an INT64 like any other.
std::string narrowed(const Statement& statement, idx_t column, const std::string& expression);

/// A failure that a query reported, in place of throwing, by calling
/// `millrace_fail(row, expression, reason)`. A NULL reason reports nothing.
struct Report {
  RowId row;
  int expression;
  std::string reason;
};

/// What the queries of this thread have reported. Whoever runs one clears it.
std::vector<Report>& reports();

}  // namespace millrace::sql
