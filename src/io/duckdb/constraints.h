#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/duckdb/bookkeeping.h"

namespace millrace {

/// The rules that a user has given a table. DuckDB has no savepoints, so the rows that break them
/// cannot be found by trying, as on a server, and are found by queries.
class Constraints {
 public:
  struct Violation {
    std::int64_t place = 0;
    std::string reason;
  };

  Constraints(sql::Connection& connection, const Bookkeeping& books, const TableName& table);

  bool empty() const { return rules_.empty(); }

  /// `rows` goes after FROM, and has the table's columns, kRetractsColumn and kPlaceColumn. Of two
  /// that cannot both be in the table, the later is at fault, unless they have the same `key`.
  std::vector<Violation> violations(const std::string& rows, const std::vector<std::string>& key);

 private:
  struct Rule {
    std::string kind;
    std::string name;
    /// The condition of a CHECK, or else the columns that the rule is about.
    std::string subject;
    std::string subject_has_null;
    /// Of a foreign key.
    std::string parent;
    std::string parent_columns;
  };

  /// A query for the places of the rows that break it. `owner` is a row's key, or empty.
  std::string offenders(const Rule& rule, const std::string& owner) const;

  sql::Connection* connection_;
  std::string table_;
  std::vector<Rule> rules_;
};

}  // namespace millrace
