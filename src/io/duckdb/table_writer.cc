#include "io/duckdb/table_writer.h"

#include <algorithm>
#include <functional>

#include <arrow/type.h>

#include "io/duckdb/constraints.h"
#include "io/duckdb/held_scan.h"
#include "io/duckdb/long_text.h"
#include "io/duckdb/spool_scan.h"
#include "io/duckdb/upsert.h"
#include "io/reruns/input_names.h"
#include "io/tables/columns.h"
#include "io/tables/merge.h"

namespace millrace {
namespace {

using sql::quote_name;

/// With each type as DuckDB itself prints it.
std::vector<StoredColumn> columns_of(sql::Connection& connection, const std::string& rows) {
  std::vector<StoredColumn> columns;
  for (const auto& row : connection.run("DESCRIBE FROM " + rows).texts()) {
    columns.push_back({*row[0], *row[1]});
  }
  return columns;
}

std::string definition_of(const arrow::Field& field) {
  return message("{} {}", quote_name(field.name()), sql::type_sql(*field.type()));
}

std::int64_t count_rows(sql::Connection& connection, const Bookkeeping& books,
                        const TableName& table) {
  return books.exists(table) ? count_of(connection, books.sql(table)) : 0;
}

SinkContext for_spool(SinkContext context) {
  std::erase_if(context.pending, Outbox::has_made);
  return context;
}

SinkContext for_outbox(SinkContext context) {
  std::erase_if(context.pending, std::not_fn(Outbox::has_made));
  context.staging += "/held";
  return context;
}

/// They follow any in the spool, which are from before the table had constraints.
std::span<const Committable> held_among(std::span<const Committable> epochs) {
  return {std::ranges::find_if(epochs, Outbox::has_made), epochs.end()};
}

}  // namespace

TableWriter::TableWriter(DuckDbSinkOptions options, TableName table, SchemaPtr schema,
                         SinkContext context)
    : options_(std::move(options)),
      table_(std::move(table)),
      schema_(std::move(schema)),
      context_(std::move(context)),
      spool_(for_spool(context_), options_.table.has_key() ? with_retractions(*schema_) : schema_),
      had_begun_(!context_.pending.empty()),
      committed_(context_.committed) {
  if (!held_among(context_.pending).empty()) outbox_.emplace(for_outbox(context_), schema_);
}

void TableWriter::check_without_warehouse() const { check_progress(label(), 0, context_); }

void TableWriter::check(sql::Connection& connection, Bookkeeping& books) {
  check_progress(label(), books.epoch_of(context_.step), context_);
  check_still_there(books);
  if (!books.exists(table_)) return;
  had_begun_ |= books.has_committed(context_.step, table_);
  if (!replaces_table(books)) {
    std::ignore = missing_columns(connection, books);
    if (!outbox_ && !context_.dead_letters && !Constraints(connection, books, table_).empty()) {
      outbox_.emplace(for_outbox(context_), schema_);
    }
  }
  if (had_begun_ || count_rows(connection, books, table_) == 0) return;
  if (!options_.table.rewritten_rows.empty()) check_rewritten_rows(connection, books);
  check_rerun({.name = label(),
               .taken = books.inputs_of(table_),
               .disposition = options_.table.write_disposition,
               .has_key = options_.table.has_key(),
               .is_ranged = !options_.table.rewritten_rows.empty(),
               .choices = "give it a `key` to replace matching rows, or drop the table"},
              context_);
}

std::int64_t TableWriter::apply(Session& session, std::span<const Committable> epochs,
                                std::vector<RefusedRow>* refused) {
  sql::Connection& connection = session.connection();
  Bookkeeping& books = session.books();
  const Epoch recorded = books.epoch_of(context_.step);
  if (recorded < committed_) {
    throw JobError(disagreement(label(), "it has lost rows since the job started"));
  }
  if (epochs.back().epoch <= recorded) return 0;
  while (epochs.front().epoch <= recorded) epochs = epochs.subspan(1);

  check_still_there(books);
  std::int64_t replaced = 0;
  if (!books.has_committed(context_.step, table_)) replaced += begin_run(connection, books);
  fit_table(connection, books);
  books.record_progress(context_.step, table_, epochs.back().epoch);
  const std::span held = held_among(epochs);
  if (held.empty() ? Spool::is_last(epochs.back()) : Outbox::is_last(epochs.back())) {
    books.mark_inputs_whole(table_);
  }
  replaced += apply_spooled(session, epochs.first(epochs.size() - held.size()));
  return replaced + (held.empty() ? 0 : apply_held(session, held, refused));
}

std::int64_t TableWriter::apply_spooled(Session& session, std::span<const Committable> epochs) {
  std::vector<SpooledBatch> batches;
  for (const Committable& epoch : epochs) batches.append_range(spool_.batches(epoch));
  if (batches.empty()) return 0;

  const std::string table = session.books().sql(table_);
  const SpoolScan rows(spool_, batches, context_.threads);
  session.make_room(rows.rows(), *schema_);
  if (context_.dead_letters && !context_.inputs.empty() && !watches_files(context_)) {
    session.books().record_letters(table_, rows.sql());
  }
  if (options_.table.has_key()) {
    return upsert(session.connection(), table, options_.table, spool_, batches, context_);
  }
  const std::string insert = message("INSERT INTO {} BY NAME FROM {}", table, rows.sql());
  if (rows.rows() >= kRowGroup && is_mostly_long_text(spool_, batches)) {
    run_with_zstd(session.connection(), insert);
  } else {
    session.connection().run(insert);
  }
  return 0;
}

std::int64_t TableWriter::apply_held(Session& session, std::span<const Committable> epochs,
                                     std::vector<RefusedRow>* refused) {
  sql::Connection& connection = session.connection();
  const std::string table = session.books().sql(table_);
  const HeldScan rows(*outbox_, *schema_, epochs);
  session.make_room(0, *schema_);
  if (refused != nullptr) {
    Constraints constraints(connection, session.books(), table_);
    for (const auto& [place, reason] : constraints.violations(rows.sql(), key())) {
      refused->push_back({rows.place_of(place), reason});
    }
    if (!refused->empty()) return 0;
  }
  if (options_.table.has_key()) {
    return upsert(connection, table, options_.table, *schema_, rows.sql());
  }
  connection.run(message("INSERT INTO {} BY NAME SELECT {} FROM {}", table,
                         for_each_name(schema_->field_names(), "#"), rows.sql()));
  return 0;
}

void TableWriter::finish(std::span<const Committable> epochs) {
  committed_ = std::max(committed_, epochs.back().epoch);
  const std::span held = held_among(epochs);
  for (const Committable& epoch : epochs.first(epochs.size() - held.size())) spool_.discard(epoch);
  if (!held.empty()) outbox_->settle(held, held.size(), {});
}

std::int64_t TableWriter::begin_run(sql::Connection& connection, Bookkeeping& books) const {
  const std::int64_t rows = count_rows(connection, books, table_);
  std::int64_t removed = 0;
  if (replaces_table(books)) {
    create_table(books);
    books.forget_other_runs(table_);
    removed = rows;
  } else if (!options_.table.rewritten_rows.empty() && !books.has_any_step_committed(table_)) {
    // DuckDB cannot alter a table once the transaction has deleted from it.
    fit_table(connection, books);
    removed = connection
                  .run(message("DELETE FROM {} WHERE {}", books.sql(table_),
                               options_.table.rewritten_rows))
                  .rows_changed();
    books.forget_other_runs(table_);
  }
  if (rows == removed) {
    if (!books.has_any_step_committed(table_)) books.forget_inputs(table_);
  } else if (context_.dead_letters && !options_.table.rewrites()) {
    removed = books.delete_letters_read_again(table_, context_);
  }
  books.record_inputs(table_, inputs_taken_by(context_));
  return removed;
}

void TableWriter::create_table(Bookkeeping& books) const {
  std::vector<std::string> columns;
  for (const auto& field : schema_->fields()) columns.push_back(definition_of(*field));
  books.create(table_, join(columns));
  books.mark_fitted(table_);
}

void TableWriter::fit_table(sql::Connection& connection, Bookkeeping& books) const {
  if (!books.exists(table_)) create_table(books);
  if (books.is_fitted(table_)) return;
  for (const auto& field : missing_columns(connection, books)) {
    connection.run(
        message("ALTER TABLE {} ADD COLUMN {}", books.sql(table_), definition_of(*field)));
  }
  books.mark_fitted(table_);
}

arrow::FieldVector TableWriter::missing_columns(sql::Connection& connection,
                                                const Bookkeeping& books) const {
  const auto stored = columns_of(connection, books.sql(table_));
  const auto wanted = columns_of(connection, SpoolScan(spool_, {}, 1).sql());
  const auto matches = match_columns(
      *schema_, stored,
      {.takes =
           [&](const arrow::Field& field, std::size_t column) {
             return stored[column].type == wanted[field_index(*schema_, field.name())].type;
           },
       .key = options_.table.key,
       .refusal = message("`{}` cannot write to {}", context_.step, label()),
       .mend = "Change the rows with MapToFields, alter the table, or replace it in a new run with "
               "`write_disposition: WRITE_TRUNCATE`."});
  arrow::FieldVector missing;
  for (int i = 0; i < schema_->num_fields(); ++i) {
    if (!matches[i]) missing.push_back(schema_->field(i));
  }
  return missing;
}

void TableWriter::check_rewritten_rows(sql::Connection& connection, const Bookkeeping& books) const
    try {
  connection.prepare(message("FROM {} WHERE {}", books.sql(table_), options_.table.rewritten_rows));
} catch (const sql::Error& error) {
  throw PipelineError(message("a range cannot be replayed into {}: {} Leave out --from and --to.",
                              label(), error.summary()));
}

void TableWriter::check_still_there(const Bookkeeping& books) const {
  // Dropping the table of dead letters is a fair way to clear it.
  if (books.has_committed(context_.step, table_) && !books.exists(table_) &&
      !context_.dead_letters) {
    throw PipelineError(disagreement(label(), "the table has been dropped"));
  }
}

bool TableWriter::replaces_table(const Bookkeeping& books) const {
  return truncates() && !books.has_any_step_committed(table_);
}

std::string TableWriter::label() const {
  return message("table `{}` in {}", options_.table.name, options_.path);
}

}  // namespace millrace
