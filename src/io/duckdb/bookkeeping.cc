#include "io/duckdb/bookkeeping.h"

#include <algorithm>

#include <boost/locale/encoding_utf.hpp>

namespace millrace {
namespace {

using sql::quote_text;

/// The comment on the table of progress.
constexpr const char* kFormatVersion = "format 2";

/// A file's name need not be UTF-8, but a query must be.
std::string quote_file_name(const std::string& name) {
  return quote_text(boost::locale::conv::utf_to_utf<char>(name));
}

}  // namespace

std::int64_t count_of(sql::Connection& connection, const std::string& rows) {
  return std::stoll(*connection.run("SELECT count(*) FROM " + rows).texts()[0][0]);
}

Bookkeeping::Bookkeeping(sql::Connection& connection, std::string run_id)
    : connection_(&connection),
      run_id_(std::move(run_id)),
      database_(*connection.run("SELECT current_database()").texts()[0][0]) {}

void Bookkeeping::read(const std::string& path) {
  std::optional<std::string> version;
  for (const auto& row :
       connection_->run("SELECT schema_name, table_name, comment FROM duckdb_tables()").texts()) {
    const std::string id = TableName{*row[0], *row[1]}.id();
    tables_.insert(id);
    if (id == TableName{kBookkeepingSchema, "progress"}.id()) version = row[2];
  }
  if (!has_records()) return;

  if (version != kFormatVersion) {
    throw JobError(
        message("{} keeps its `{}` schema in {}, and this Millrace reads {}. Use the "
                "Millrace that wrote it, or another warehouse.",
                path, kBookkeepingSchema, version.value_or("an unknown format"), kFormatVersion));
  }
  const std::string query = message("SELECT step, table_name, epoch FROM {} WHERE run_id = {}",
                                    records("progress"), quote_text(run_id_));
  for (const auto& row : connection_->run(query).texts()) {
    progress_[row[0].value()] = {row[1].value(), std::stoll(row[2].value())};
  }
}

void Bookkeeping::create(const TableName& table, const std::string& columns) {
  const std::string schema = to_lower(table.schema) + ".";
  const auto is_beside = [&](const std::string& id) { return id.starts_with(schema); };
  if (schema != "main." && std::ranges::none_of(tables_, is_beside)) {
    connection_->run(message("CREATE SCHEMA IF NOT EXISTS {}.{}", sql::quote_name(database_),
                             sql::quote_name(table.schema)));
  }
  connection_->run(message("CREATE OR REPLACE TABLE {} ({})", sql(table), columns));
  tables_.insert(table.id());
}

void Bookkeeping::create_records() {
  if (has_records()) return;
  create({kBookkeepingSchema, "progress"},
         "run_id VARCHAR, step VARCHAR, table_name VARCHAR, epoch BIGINT");
  create({kBookkeepingSchema, "inputs"},
         "table_name VARCHAR, run_id VARCHAR, name VARCHAR, size BIGINT, fingerprint VARCHAR, "
         "whole BOOLEAN");
  create({kBookkeepingSchema, "letters"},
         "table_name VARCHAR, run_id VARCHAR, source VARCHAR, first_failed_at TIMESTAMP, "
         "last_failed_at TIMESTAMP");
  connection_->run(message("COMMENT ON TABLE {} IS '{}'", records("progress"), kFormatVersion));
  records_are_new_ = true;
}

Epoch Bookkeeping::epoch_of(const std::string& step) const {
  return progress_.contains(step) ? progress_.at(step).epoch : 0;
}

bool Bookkeeping::has_committed(const std::string& step, const TableName& table) const {
  return progress_.contains(step) && progress_.at(step).table == table.id();
}

bool Bookkeeping::has_any_step_committed(const TableName& table) const {
  return std::ranges::any_of(progress_,
                             [&](const auto& each) { return each.second.table == table.id(); });
}

void Bookkeeping::record_progress(const std::string& step, const TableName& table, Epoch epoch) {
  connection_->run(message(
      progress_.contains(step)
          ? "UPDATE {} SET table_name = {}, epoch = {} WHERE run_id = {} AND step = {}"
          : "INSERT INTO {} (table_name, epoch, run_id, step) VALUES ({}, {}, {}, {})",
      records("progress"), quote_text(table.id()), epoch, quote_text(run_id_), quote_text(step)));
  progress_[step] = {table.id(), epoch};
}

void Bookkeeping::forget_other_runs(const TableName& table) {
  if (records_are_new_) return;
  connection_->run(message("DELETE FROM {} WHERE table_name = {} AND run_id <> {}",
                           records("progress"), quote_text(table.id()), quote_text(run_id_)));
}

std::vector<TakenInput> Bookkeeping::inputs_of(const TableName& table) {
  if (!has_records()) return {};
  const std::string query = message(
      "SELECT DISTINCT run_id, name, size, fingerprint, whole FROM {} WHERE table_name = {} "
      "ORDER BY name",
      records("inputs"), quote_text(table.id()));
  std::vector<TakenInput> inputs;
  for (const auto& row : connection_->run(query).texts()) {
    inputs.push_back({row[0].value(), row[1].value(), std::stoll(row[2].value()), row[3].value(),
                      row[4] == "true"});
  }
  return inputs;
}

void Bookkeeping::record_inputs(const TableName& table, std::span<const TakenInput> inputs) {
  if (inputs.empty()) return;
  std::vector<std::string> rows;
  for (const TakenInput& input : inputs) {
    rows.push_back(message("({}, {}, {}, {}, {}, false)", quote_text(table.id()),
                           quote_text(input.run_id), quote_file_name(input.name), input.size,
                           quote_text(input.fingerprint)));
  }
  connection_->run(message("INSERT INTO {} VALUES {}", records("inputs"), join(rows)));
}

void Bookkeeping::mark_inputs_whole(const TableName& table) {
  connection_->run(message("UPDATE {} SET whole = true WHERE table_name = {} AND run_id = {}",
                           records("inputs"), quote_text(table.id()), quote_text(run_id_)));
}

void Bookkeeping::forget_inputs(const TableName& table) {
  if (records_are_new_) return;
  for (const char* name : {"inputs", "letters"}) {
    connection_->run(
        message("DELETE FROM {} WHERE table_name = {}", records(name), quote_text(table.id())));
  }
}

void Bookkeeping::record_letters(const TableName& table, const std::string& letters) {
  connection_->run(
      message("INSERT INTO {} SELECT {}, {}, source, min(failed_at), max(failed_at) FROM {} GROUP "
              "BY source",
              records("letters"), quote_text(table.id()), quote_text(run_id_), letters));
}

std::int64_t Bookkeeping::delete_letters_read_again(const TableName& table,
                                                    const SinkContext& run) {
  std::int64_t deleted = 0;
  for (auto& [earlier, names, whole_run] : find_stale_letters(inputs_of(table), run)) {
    std::ranges::transform(names, names.begin(), quote_file_name);
    const std::string of_run = message("record.table_name = {} AND record.run_id = {}",
                                       quote_text(table.id()), quote_text(earlier));
    // A letter from after an aggregation has no source, so it goes only with the whole run.
    const std::string stale =
        whole_run ? of_run : message("{} AND record.source IN ({})", of_run, join(names));
    const std::string delete_letters = message(
        "DELETE FROM {} AS letter USING {} AS record WHERE {} AND letter.source IS NOT DISTINCT "
        "FROM record.source AND letter.failed_at BETWEEN first_failed_at AND last_failed_at",
        sql(table), records("letters"), stale);
    deleted += connection_->run(delete_letters).rows_changed();
    connection_->run(message("DELETE FROM {} AS record WHERE {}", records("letters"), stale));
    connection_->run(message("DELETE FROM {} AS record WHERE {} AND name IN ({})",
                             records("inputs"), of_run, join(names)));
  }
  return deleted;
}

}  // namespace millrace
