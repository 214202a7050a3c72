#pragma once

#include <string>
#include <vector>

#include "graph/rewritable.h"
#include "sql/database.h"

namespace millrace {

/// A query, in the SQL that DuckDB and Postgres share, for the three counts of a Difference. `net`
/// is a query with a row for each distinct row, whose `__net` says how many copies it gains.
std::string difference_query(const std::string& net, const std::vector<std::string>& key);

/// Compares two sets of rows, each given as what to put after FROM, whose columns meet by name.
Difference difference_between(sql::Connection& connection, const std::string& before,
                              const std::string& after, const std::vector<std::string>& key);

/// What to put after FROM for the rows of `table` as they are compared. A dead letter is the same
/// letter whenever it failed.
std::string compared_rows(const std::string& table, bool holds_letters);

}  // namespace millrace
