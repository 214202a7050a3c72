#include "sql/query.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "sql/diagnosis.h"
#include "sql/expressions.h"
#include "sql/parse_tree.h"
#include "sql/quote.h"
#include "sql/sandbox.h"

namespace millrace::sql {
namespace {

/// The sandbox stops those that read files, but others change it for every step that shares it.
void check_table_functions(const Node& node) {
  static const std::vector<std::string> allowed{"unnest", "range", "generate_series", "json_each",
                                                "json_tree"};
  if (node.contains("function") && node["type"] == "TABLE_FUNCTION") {
    const std::string name = node["function"].value("function_name", "");
    if (!std::ranges::contains(allowed, name)) {
      throw Error(
          message("SQL in a step cannot reach files or the network, so `{}` cannot follow "
                  "FROM. These can: {}.",
                  name, join(allowed)));
    }
  }
  for (const Node& member : node) {
    if (member.is_structured()) check_table_functions(member);
  }
}

}  // namespace

Query::Query(std::string text, std::vector<Table> tables)
    : text_(std::move(text)),
      tables_(std::move(tables)),
      sandbox_(connect_to_sandbox()),
      statement_(prepare()) {}

void Query::create_views() {
  for (const Table& table : tables_) {
    require_distinct_names(table.schema->fields());
    const BatchTable::Opener open = [this, input = scans_.size()] {
      return BatchTable::supply(inputs_.subspan(input, 1));
    };
    const BatchTable& scan = scans_.emplace_back(table.schema, open);
    for (const std::string& name : table.names) {
      sandbox_.run(message("CREATE TEMPORARY VIEW {} AS FROM {}", quote_name(name), scan.sql()));
    }
  }
}

Statement Query::prepare() {
  try {
    check_table_functions(Parser(sandbox_).parse_query(text_));
    create_views();
    const Statement written = sandbox_.prepare(text_);
    if (duckdb_nparams(written.handle()) > 0) {
      throw Error("it holds a parameter. Write a variable as {{ name }}.");
    }
    const std::vector<std::string> names = written.schema()->field_names();
    std::set<std::string> seen;
    std::vector<std::string> items;
    for (const std::string& name : names) {
      if (!seen.insert(to_lower(name)).second) {
        throw Error(message("two of its columns are named `{}`. Rename one with AS.", name));
      }
      const std::string column = quote_name(name);
      items.push_back(message("{} AS {}", narrowed(written, items.size(), column), column));
    }
    Statement statement =
        sandbox_.prepare(message("SELECT {} FROM query({})", join(items), quote_text(text_)));
    schema_ = statement.schema();
    return statement;
  } catch (const Error& error) {
    refuse(error);
  }
}

void Query::refuse(const Error& error) {
  std::vector<std::string> names;
  std::vector<std::string> fields;
  for (const Table& table : tables_) {
    names.append_range(table.names);
    fields.append_range(table.schema->field_names());
  }
  const auto table = unknown_table(error);
  const std::string why =
      table ? message("there is no input `{}`. {}", *table, did_you_mean(*table, names))
            : diagnose(error, text_, fields, sandbox_);
  throw PipelineError(message("cannot run `{}`: {}", excerpt(text_), why),
                      table.value_or(unknown_field(error).value_or(text_)));
}

std::optional<RowWise> Query::row_wise() {
  if (tables_.size() != 1) return std::nullopt;
  const SchemaPtr& input = tables_.front().schema;
  std::optional<RowWise> parts = take_apart(sandbox_, text_, *input);
  if (!parts || std::ssize(parts->fields) != schema_->num_fields()) return std::nullopt;
  try {
    const Expressions fields(input, parts->fields);
    if (parts->where) Expressions(input, {*parts->where}).require_conditions("WHERE");
  } catch (const PipelineError&) {
    // The query as a whole is sound, so this part of it needs other rows.
    return std::nullopt;
  }
  return parts;
}

std::expected<ColumnsPtr, std::string> Query::run(std::span<const Batch> inputs) {
  inputs_ = inputs;
  return try_query(statement_);
}

}  // namespace millrace::sql
