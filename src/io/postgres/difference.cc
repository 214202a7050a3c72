#include "io/postgres/difference.h"

#include "base/text.h"
#include "io/tables/difference.h"
#include "sql/quote.h"

namespace millrace::postgres {

// As jsonb, any type can be grouped, and a new column of NULLs changes no row.
Difference Comparison::run(Connection& connection) const {
  const auto side = [&](const std::string& rows, int sign) {
    return message(
        "SELECT jsonb_strip_nulls(to_jsonb(each_row.*)){} AS fields, {} AS side FROM {} "
        "AS each_row",
        holds_letters ? " - 'failed_at'" : "", sign, rows);
  };
  std::vector<std::string> results{"sum(side) AS __net"};
  for (const std::string& column : key) {
    results.push_back(
        message("fields -> {} AS {}", sql::quote_text(column), sql::quote_name(column)));
  }
  const std::string net = message("SELECT {} FROM ({} UNION ALL {}) AS sides GROUP BY sides.fields",
                                  join(results), side(before, -1), side(after, 1));
  const auto counts = connection.run(difference_query(net, key)).front();
  return {std::stoll(counts[0]), std::stoll(counts[1]), std::stoll(counts[2])};
}

}  // namespace millrace::postgres
