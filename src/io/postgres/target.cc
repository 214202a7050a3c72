#include "io/postgres/target.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>
#include <boost/locale/encoding_utf.hpp>

#include "io/tables/merge.h"

namespace millrace::postgres {
namespace {

constexpr const char* kFormatVersion = "1";

std::string definition_of(const arrow::Field& field) {
  return message("{} {}", sql::quote_name(field.name()), sql_type(*field.type()));
}

}  // namespace

Target::Target(Connection& connection, const TableName& name, const SinkContext& run)
    : connection_(&connection), run_(&run), name_(name.name) {
  connection.run("BEGIN ISOLATION LEVEL READ COMMITTED");
  std::string schema = name.schema;
  if (schema.empty()) {
    schema = connection.value(
        "SELECT coalesce((SELECT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = "
        "relnamespace WHERE pg_class.oid = to_regclass($1)), current_schema(), 'public')",
        {name.sql()});
  }
  if (connection.value("SELECT to_regnamespace($1)", {sql::quote_name(schema)}).empty()) {
    throw PipelineError(message(
        "`{}` cannot write to Postgres: there is no schema `{}`. Create it.", run.step, schema));
  }
  sql_ = TableName{schema, name_}.sql();
  progress_ = TableName{schema, "millrace_progress"}.sql();
  inputs_ = TableName{schema, "millrace_inputs"}.sql();

  // This also waits out the last transaction of a job that was killed.
  lock(sql_);
  const auto found = connection.run("SELECT to_regclass($1), to_regclass($2)", {sql_, progress_});
  exists_ = !found[0][0].empty();
  has_records_ = !found[0][1].empty();
  if (!has_records_) return;
  for (const auto& row : connection.run(
           message("SELECT format, step, epoch FROM {} WHERE table_name = $1 AND run_id = $2",
                   progress_),
           {name_, run.run_id})) {
    if (row[0] != kFormatVersion) {
      throw JobError(
          message("{} has this run in format {}, and this Millrace reads format {}. "
                  "Resume with the Millrace that wrote it.",
                  progress_, row[0], kFormatVersion));
    }
    run_has_begun_ = true;
    if (row[1] == run.step) epoch_ = std::stoll(row[2]);
  }
}

void Target::lock(const std::string& name) {
  connection_->run("SELECT pg_advisory_xact_lock(hashtext('millrace'), hashtext($1))", {name});
}

bool Target::has_rows() {
  return connection_->value(message("SELECT EXISTS (SELECT FROM {})", sql_)) == "t";
}

std::vector<Column> Target::columns() { return columns_of(*connection_, "SELECT * FROM " + sql_); }

std::vector<StoredColumn> Target::stored(const std::vector<Column>& columns) {
  std::set<std::string> with_defaults;
  for (const auto& row : connection_->run("SELECT attname FROM pg_attribute WHERE attrelid = "
                                          "$1::regclass AND (atthasdef OR attidentity <> '')",
                                          {sql_})) {
    with_defaults.insert(row[0]);
  }
  std::vector<StoredColumn> stored(columns.size());
  std::ranges::transform(columns, stored.begin(), [&](const Column& column) {
    return StoredColumn{column.name, column.spelled, with_defaults.contains(column.name)};
  });
  return stored;
}

void Target::create(const arrow::Schema& schema, const std::vector<std::string>& key) {
  std::vector<std::string> parts;
  for (const auto& field : schema.fields()) parts.push_back(definition_of(*field));
  // Not a primary key, since a key may be NULL.
  if (!key.empty()) {
    parts.push_back(message("UNIQUE NULLS NOT DISTINCT ({})", for_each_name(key, "#")));
  }
  connection_->run(message("CREATE TABLE {} ({})", sql_, join(parts)));
  exists_ = true;
}

void Target::add_column(const arrow::Field& field) {
  connection_->run(message("ALTER TABLE {} ADD COLUMN {}", sql_, definition_of(field)));
}

std::int64_t Target::truncate() {
  const std::int64_t rows = std::stoll(connection_->value("SELECT count(*) FROM " + sql_));
  connection_->run("TRUNCATE " + sql_);
  connection_->run(message("DELETE FROM {} WHERE table_name = $1", progress_), {name_});
  return rows;
}

std::int64_t Target::remove(const std::string& condition) {
  return std::stoll(connection_->value(
      message("WITH gone AS (DELETE FROM {} WHERE {} RETURNING 1) SELECT count(*) FROM gone", sql_,
              condition)));
}

void Target::use_scratch_like(const std::string& rows) {
  sql_ = "pg_temp.millrace_scratch";
  connection_->run(
      message("CREATE TABLE {} AS SELECT * FROM {} AS stored WITH NO DATA", sql_, rows));
}

void Target::create_records() {
  if (has_records_) return;
  lock(progress_);
  connection_->run(
      message("CREATE TABLE IF NOT EXISTS {} (table_name text, run_id text, step text, epoch "
              "bigint NOT NULL, format integer NOT NULL, PRIMARY KEY (table_name, run_id, step))",
              progress_));
  connection_->run(
      message("CREATE TABLE IF NOT EXISTS {} (table_name text, run_id text, name text, size "
              "bigint, fingerprint text, PRIMARY KEY (table_name, run_id, name))",
              inputs_));
  has_records_ = true;
}

void Target::record_progress(Epoch epoch) {
  connection_->run(message("INSERT INTO {} VALUES ($1, $2, $3, $4, $5) ON CONFLICT (table_name, "
                           "run_id, step) DO UPDATE SET epoch = excluded.epoch",
                           progress_),
                   {name_, run_->run_id, run_->step, std::to_string(epoch), kFormatVersion});
}

std::vector<TakenInput> Target::inputs() {
  if (!has_records_) return {};
  std::vector<TakenInput> inputs;
  for (const auto& row : connection_->run(
           message("SELECT run_id, name, size, fingerprint FROM {} WHERE table_name = $1 "
                   "ORDER BY name",
                   inputs_),
           {name_})) {
    inputs.push_back({row[0], row[1], std::stoll(row[2]), row[3]});
  }
  return inputs;
}

void Target::forget_inputs() {
  connection_->run(message("DELETE FROM {} WHERE table_name = $1", inputs_), {name_});
}

void Target::record_inputs() {
  for (const TakenInput& input : inputs_taken_by(*run_)) {
    // A file's name need not be UTF-8.
    connection_->run(
        message("INSERT INTO {} VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", inputs_),
        {name_, input.run_id, boost::locale::conv::utf_to_utf<char>(input.name),
         std::to_string(input.size), input.fingerprint});
  }
}

}  // namespace millrace::postgres
