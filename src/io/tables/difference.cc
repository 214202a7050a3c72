#include "io/tables/difference.h"

#include "base/text.h"
#include "io/tables/merge.h"

namespace millrace {

std::string difference_query(const std::string& net, const std::vector<std::string>& key) {
  const auto total = [](std::string_view rows) {
    return message("coalesce(sum({}), 0)::BIGINT", rows);
  };
  return message(
      "SELECT {}, {}, {} FROM (SELECT sum(greatest(__net, 0)) AS come, sum(greatest(-__net, 0)) AS "
      "gone FROM ({}) AS net GROUP BY {}) AS moves",
      total("greatest(come - gone, 0)"), total("least(come, gone)"),
      total("greatest(gone - come, 0)"), net, key.empty() ? "__net" : for_each_name(key, "#"));
}

Difference difference_between(sql::Connection& connection, const std::string& before,
                              const std::string& after, const std::vector<std::string>& key) {
  const std::string net = message(
      "SELECT * EXCLUDE (__side), sum(__side)::BIGINT AS __net FROM (SELECT *, -1 AS __side FROM "
      "{} UNION ALL BY NAME SELECT *, 1 AS __side FROM {}) GROUP BY ALL",
      before, after);
  const auto row = connection.run(difference_query(net, key)).texts().front();
  const auto count = [&](int column) { return std::stoll(row[column].value_or("0")); };
  return {count(0), count(1), count(2)};
}

std::string compared_rows(const std::string& table, bool holds_letters) {
  return holds_letters ? message("(SELECT * EXCLUDE (failed_at) FROM {})", table) : table;
}

}  // namespace millrace
