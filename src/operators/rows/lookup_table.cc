#include "operators/rows/lookup_table.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "host/log.h"
#include "sql/database.h"
#include "sql/quote.h"

namespace millrace {
namespace {

sql::Connection connect(const LookupSource& source) {
  if (source.query.empty()) return sql::Connection(sql::Database::in_memory({{"threads", "1"}}));
  return sql::Connection(sql::Database::open(source.path, sql::Database::Access::read));
}

/// An option such as `, types = {"id": 'BIGINT'}`, for the fields that `type_of` gives a type.
std::string types_option(const char* option, const SchemaPtr& schema,
                         std::string (*type_of)(const arrow::DataType&)) {
  std::vector<std::string> members;
  for (const auto& field : schema ? schema->fields() : arrow::FieldVector()) {
    const std::string type = type_of(*field->type());
    if (type.empty()) continue;
    members.push_back(message("{}: {}", sql::quote_name(field->name()), sql::quote_text(type)));
  }
  return members.empty() ? "" : message(", {} = {}", option, "{" + join(members) + "}");
}

/// These would change on their way through a guessed type: 8.10 is not 8.1.
std::string csv_type(const arrow::DataType& type) {
  return kind_of(type) == Kind::text || kind_of(type) == Kind::decimal ? sql::type_sql(type) : "";
}

/// A plain value is read as text, for conformed() to parse.
std::string json_type(const arrow::DataType& type) {
  return type.num_fields() > 0 ? sql::type_sql(type) : "VARCHAR";
}

/// What to write after FROM.
std::string relation(const LookupSource& source) {
  if (!source.query.empty()) return message("query({})", sql::quote_text(source.query));

  std::string name = to_lower(source.path);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.resize(name.rfind('.'));
  const std::string path = sql::quote_text(source.path);
  if (name.ends_with(".parquet")) return message("read_parquet({})", path);
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson")) {
    return message("read_json({}, sample_size = -1{})", path,
                   types_option("columns", source.schema, json_type));
  }
  if (name.ends_with(".csv") || name.ends_with(".tsv")) {
    return message("read_csv({}, header = true, skip = 0, comment = '', sample_size = -1{})", path,
                   types_option("types", source.schema, csv_type));
  }
  throw PipelineError(message("cannot tell the format of `{}`. A lookup table is a .csv, .json, "
                              ".jsonl or .parquet file, or a DuckDB database with a `query`.",
                              source.path),
                      source.path);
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

sql::Statement prepare_reading(sql::Connection& connection, const LookupSource& source) {
  std::vector<std::string> columns;
  for (const auto& field : source.schema->fields()) columns.push_back(conformed(*field));
  return connection.prepare(message("SELECT {} FROM {}", join(columns), relation(source)));
}

std::string failure(const LookupSource& source, const JobError& error) {
  return message("cannot read the lookup table in {}: {}", source.path,
                 sql::Error(error.what()).summary());
}

}  // namespace

LookupTable::LookupTable(LookupSource source) : source_(std::move(source)) {
  try {
    sql::Connection connection = connect(source_);
    if (!source_.schema) source_.schema = connection.prepare("FROM " + relation(source_)).schema();
    prepare_reading(connection, source_);
  } catch (const JobError& error) {
    throw PipelineError(failure(source_, error),
                        source_.query.empty() ? source_.path : source_.query);
  }
}

ColumnsPtr LookupTable::rows(Timestamp now) {
  const std::scoped_lock lock(mutex_);
  if (now < due_) return rows_;
  try {
    sql::Connection connection = connect(source_);
    const ColumnsPtr read = prepare_reading(connection, source_).run().rest();
    rows_ = arrow::RecordBatch::Make(schema(), read->num_rows(), read->columns());
  } catch (const JobError& error) {
    if (!rows_) throw JobError(failure(source_, error));
    notice(failure(source_, error) + ". Its last reading serves until the next refresh.");
  }
  due_ = source_.refresh ? now + *source_.refresh : kEndOfTime;
  return rows_;
}

}  // namespace millrace
