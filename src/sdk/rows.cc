#include "millrace/rows.h"

#include "io/lookup/open_table.h"
#include "operators/deduplicate/deduplicate.h"
#include "operators/rows/assign_timestamps.h"
#include "operators/rows/explode.h"
#include "operators/rows/flatten.h"
#include "operators/rows/lookup_join.h"
#include "operators/rows/sql_step.h"
#include "sdk/builder.h"
#include "sql/quote.h"

namespace millrace::detail {

Node add_flatten(const std::vector<Node>& inputs) {
  return inputs.front().builder->apply("Flatten", inputs, [&](const std::string&) {
    std::vector<Shape> shapes;
    std::vector<std::string> names;
    for (const Node input : inputs) {
      shapes.push_back(shape_of(input));
      names.push_back(input.builder->graph().steps()[input.step].name);
    }
    return plan_flatten(shapes, names);
  });
}

Node add_deduplicate(Node input, const Fields& key, std::optional<Duration> within) {
  return apply_to(input, "Deduplicate",
                  [&](const Shape& shape) { return plan_deduplicate(shape, key.names, within); });
}

Node add_assign_timestamps(Node input, const Field& time) {
  return apply_to(input, "AssignTimestamps", [&](const Shape& shape) {
    return plan_assign_timestamps(shape, {shape.schema, {sql::quote_name(time.name)}});
  });
}

Node add_explode(Node input, const Field& list) {
  return apply_to(input, "Explode",
                  [&](const Shape& shape) { return plan_explode(shape, {list.name}, {}); });
}

Node add_lookup_join(Node input, const TableSource& table, const Fields& on, bool keep_unmatched) {
  using enum LookupJoin::Unmatched;
  LookupJoin options{.table = {table.path, table_opener(table.path, table.query), table.refresh},
                     .unmatched = keep_unmatched ? keep : drop};
  for (const std::string& field : on.names) options.key.push_back({field, field});
  return apply_to(input, "LookupJoin",
                  [&](const Shape& shape) { return plan_lookup_join(shape, options); });
}

Node add_sql(Node input, const std::string& query, const std::vector<SqlTable>& others) {
  std::vector<Node> inputs{input};
  std::vector<Shape> shapes{shape_of(input)};
  std::vector<std::string> names{"PCOLLECTION"};
  for (const auto& [name, rows] : others) {
    inputs.push_back(rows.node());
    shapes.push_back(shape_of(rows.node()));
    names.push_back(name);
  }
  return input.builder->apply(
      "Sql", inputs, [&](const std::string& step) { return plan_sql(step, shapes, names, query); });
}

}  // namespace millrace::detail
