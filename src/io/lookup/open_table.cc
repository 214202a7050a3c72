#include "io/lookup/open_table.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "io/files/file_source.h"
#include "io/memory/memory_source.h"
#include "io/reruns/input_names.h"
#include "sql/database.h"
#include "sql/quote.h"

namespace millrace {
namespace {

RecordFormat format_of(const std::string& path) {
  const std::string name(unpacked_name(to_lower(path)));
  if (name.ends_with(".parquet")) return RecordFormat::parquet;
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return RecordFormat::csv;
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson")) {
    return RecordFormat::json;
  }
  throw PipelineError(message("cannot tell the format of `{}`. A lookup table is a .csv, .json, "
                              ".jsonl or .parquet file, or a DuckDB database with a `query`.",
                              path),
                      path);
}

/// The field as the type that the pipeline was planned with.
std::string conformed(const arrow::Field& field) {
  const std::string name = sql::quote_name(field.name());
  switch (kind_of(*field.type())) {
    case Kind::timestamp: return message("{}::TIMESTAMPTZ", name);
    case Kind::integer:  // A plain cast would round.
      return message("if(try_cast({} AS DOUBLE) % 1 <> 0, error({} || {}), {}::BIGINT)", name,
                     sql::quote_text(field.name() + " is an integer, but holds "), name, name);
    default: return message("{}::{}", name, sql::type_sql(*field.type()));
  }
}

ColumnsPtr query_rows(const std::string& path, const std::string& query, const SchemaPtr& schema) {
  sql::Connection connection(sql::Database::open(path, sql::Database::Access::read));
  const std::string from = message("FROM query({})", sql::quote_text(query));
  if (!schema) return connection.run(from).rest();
  std::vector<std::string> columns;
  for (const auto& field : schema->fields()) columns.push_back(conformed(*field));
  const ColumnsPtr rows = connection.run(message("SELECT {} {}", join(columns), from)).rest();
  return arrow::RecordBatch::Make(schema, rows->num_rows(), rows->columns());
}

}  // namespace

std::function<std::unique_ptr<Source>(const SchemaPtr&)> table_opener(std::string path,
                                                                      std::string query,
                                                                      ReadOptions read) {
  if (!query.empty()) {
    return [path = std::move(path), query = std::move(query)](const SchemaPtr& schema) {
      try {
        return make_create_source(query_rows(path, query, schema));
      } catch (const sql::Error& error) {
        throw JobError(error.explanation());
      }
    };
  }
  read.format = format_of(path);
  return [files = FileSourceOptions{std::move(path), std::move(read)}](const SchemaPtr& schema) {
    FileSourceOptions options = files;
    options.read.schema = schema;
    return make_file_source(std::move(options));
  };
}

}  // namespace millrace
