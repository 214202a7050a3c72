#include "operators/rows/sql_step.h"

#include <arrow/type.h>

#include "base/text.h"
#include "operators/grouping/per_window.h"
#include "operators/rows/map_to_fields.h"
#include "sql/query.h"

namespace millrace {
namespace {

std::vector<sql::Query::Table> tables_of(const std::vector<Shape>& inputs,
                                         const std::vector<std::string>& names) {
  std::vector<sql::Query::Table> tables;
  tables.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) tables.push_back({{names[i]}, inputs[i].schema});
  if (tables.size() == 1 && to_lower(names.front()) != "pcollection") {
    tables.front().names.emplace_back("PCOLLECTION");
  }
  return tables;
}

Transform plan_row_wise(const Shape& input, const sql::RowWise& parts,
                        const arrow::Schema& output) {
  if (parts.where && !input.revised_by.empty() && input.pane_fields.empty()) {
    throw PipelineError(
        message("`{}` can emit a row again, and WHERE cannot withdraw the version that it let "
                "through before. Move the condition to a Filter step, which can.",
                input.revised_by));
  }
  return plan_map_to_fields(input, {input.schema, parts.fields},
                            {.fields = output.field_names(), .where = parts.where});
}

}  // namespace

Transform plan_sql(const std::string& step, const std::vector<Shape>& inputs,
                   const std::vector<std::string>& names, const std::string& query) {
  const std::vector<sql::Query::Table> tables = tables_of(inputs, names);
  sql::Query checked(query, tables);
  if (const auto parts = checked.row_wise()) {
    return plan_row_wise(inputs.front(), *parts, *checked.schema());
  }
  if (inputs.front().windowing.kind == Windowing::Kind::sessions && !inputs.front().grouped) {
    throw PipelineError(
        "a session belongs to one key, and this query would see the rows of every key as one "
        "session. Group with Combine or Join, which take a key, and use Sql after that.");
  }
  const auto make_function = [query, tables]() -> WindowFunction {
    return [own = std::make_unique<sql::Query>(query, tables)](std::span<const Batch> window) {
      return own->run(window);
    };
  };
  return plan_per_window(
      inputs, {.step = step, .output = checked.schema(), .make_function = make_function});
}

}  // namespace millrace
