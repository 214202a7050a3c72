#include "io/duckdb/difference.h"

#include "base/text.h"
#include "io/tables/merge.h"

namespace millrace {

Difference difference_between(sql::Connection& connection, const std::string& before,
                              const std::string& after, const std::vector<std::string>& key) {
  const std::string query = message(
      "WITH sides AS (SELECT *, -1 AS __side FROM {} UNION ALL BY NAME SELECT *, 1 AS __side FROM "
      "{}), net AS (SELECT * EXCLUDE (__side), sum(__side)::BIGINT AS __net FROM sides GROUP BY "
      "ALL), moves AS (SELECT sum(greatest(__net, 0)) AS come, sum(greatest(-__net, 0)) AS gone "
      "FROM net GROUP BY {}) SELECT sum(come - least(come, gone))::BIGINT, sum(least(come, "
      "gone))::BIGINT, sum(gone - least(come, gone))::BIGINT FROM moves",
      before, after, key.empty() ? "__net" : for_each_name(key, "#"));
  const auto row = connection.run(query).texts().front();
  const auto count = [&](int column) { return std::stoll(row[column].value_or("0")); };
  return {count(0), count(1), count(2)};
}

}  // namespace millrace
