#include "io/postgres/sink.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "host/first_contact.h"
#include "io/postgres/difference.h"
#include "io/postgres/letter_table.h"
#include "io/postgres/loader.h"
#include "io/postgres/own_input.h"
#include "io/postgres/target.h"
#include "io/tables/outbox_sink.h"

namespace millrace::postgres {
namespace {

/// Each commit is one transaction, which holds the rows and the number of their last epoch.
class PostgresSink final : public OutboxSink, public LetterStore {
 public:
  PostgresSink(const TableOptions& options, const SchemaPtr& rows, Address address)
      : OutboxSink(options, rows, address.label),
        address_(std::move(address)),
        name_(TableName::parse(options.name)) {}

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    std::unique_ptr<Connection> connection = session();
    Target target(*connection, name_, context());
    if (target.epoch() < committed_) {
      throw JobError(disagreement(label(), "it has lost rows since the job started"));
    }
    const auto lacking = std::ranges::upper_bound(epochs, target.epoch(), {}, &Committable::epoch);
    Outcome outcome{.committed = static_cast<std::size_t>(lacking - epochs.begin())};
    if (lacking != epochs.end()) apply(*connection, target, epochs, outcome);
    connection->run("COMMIT");
    idle_ = std::move(connection);

    if (outcome.committed > 0) committed_ = epochs[outcome.committed - 1].epoch;
    replaced_ += outcome.replaced;
    outbox().settle(epochs, outcome.committed, std::move(outcome.refused));
    if (replaced_ == 0) return {};
    return {{context().step, "replaced", std::exchange(replaced_, 0)}};
  }

  // The rows go to a scratch table, so the real one's readers never wait.
  std::optional<Difference> preview(std::span<const Committable> epochs) override {
    const std::unique_ptr<Connection> connection = session();
    Target target(*connection, name_, context());
    create_missing(target);
    const std::string before = rewritten_rows(target);
    target.use_scratch_like(before);
    const std::vector<Column> columns = fit_columns(target);
    std::vector<RefusedRow> refused;
    Loader(*connection, target.sql(), columns, *schema(), table())
        .load(outbox(),
              outbox().parts(*std::ranges::find(epochs, context().step, &Committable::step)),
              refused);
    Comparison comparison{before, target.sql(), {}, context().dead_letters};
    for (const std::string& field : table().key) {
      comparison.key.push_back(columns[field_index(*schema(), field)].name);
    }
    return comparison.run(*connection);
  }

  void rest() override { idle_.reset(); }

  void read_letters(const OnLetters& on_letters) const override {
    read_letter_table(address_, name_, on_letters);
  }

  void remove_letters(std::span<const LetterId> ids) const override {
    remove_from_letter_table(address_, name_, ids);
  }

 private:
  struct Outcome {
    std::size_t committed = 0;
    std::int64_t replaced = 0;
    std::vector<RefusedRow> refused;
  };

  /// The caller puts it back only if all went well, so any failure ends the transaction.
  std::unique_ptr<Connection> session() try {
    if (!idle_) idle_ = std::make_unique<Connection>(address_, has_worked_);
    has_worked_ = true;
    return std::move(idle_);
  } catch (const Unavailable& fault) {
    if (!has_worked_ && context().next_epoch == 1) first_contact_.failed(fault.what());
    throw;
  }

  void check_target() override {
    std::unique_ptr<Connection> connection = session();
    if (table().truncates() && reads_table(context().inputs, name_, address_, *connection)) {
      throw PipelineError(
          message("{}: it would empty the table while the job still reads it. Write to another "
                  "table, or give the sink a `key` in place of WRITE_TRUNCATE.",
                  refusal()));
    }
    try {
      Target target(*connection, name_, context());
      check_progress(label(), target.epoch(), context());
      rehearse(*connection, target);
      if (!target.run_has_begun() && context().pending.empty() && target.has_rows()) {
        check_rerun({.name = label(),
                     .taken = target.inputs(),
                     .disposition = table().write_disposition,
                     .has_key = has_key(),
                     .is_ranged = !table().rewritten_rows.empty(),
                     .choices = "give it a `key` to replace matching rows, or drop the table"},
                    context());
      }
    } catch (const StatementError& error) {
      throw PipelineError(message("{}: {}.", refusal(), error.reason()));
    } catch (const ReadOnly& error) {
      throw JobError(message("{}. Give `{}` the primary server, and a user who may write.",
                             error.what(), context().step));
    }
    connection->run("ROLLBACK");
    idle_ = std::move(connection);
    committed_ = context().committed;
  }

  /// Only the server knows all that can stop a write: privileges, views, generated columns. New
  /// columns are left out, since adding one would wait for the table's readers.
  void rehearse(Connection& connection, Target& target) const {
    create_missing(target);
    const std::vector<Column> stored = target.columns();
    const auto matches = match(target, stored);
    arrow::FieldVector fields;
    std::vector<Column> columns;
    for (int i = 0; i < schema()->num_fields(); ++i) {
      if (!matches[i]) continue;
      fields.push_back(schema()->field(i));
      columns.push_back(stored[*matches[i]]);
    }
    if (columns.empty()) return;
    Loader(connection, target.sql(), columns, arrow::Schema(fields), {.key = table().key})
        .rehearse();
  }

  void create_missing(Target& target) const {
    target.create_records();
    if (target.exists()) return;
    // Dropping the table of dead letters is a fair way to clear it.
    if (target.epoch() > 0 && !context().dead_letters) {
      throw PipelineError(disagreement(label(), "the table has been dropped"));
    }
    require_leave_to_create();
    target.create(*schema(), table().key);
  }

  std::vector<std::optional<std::size_t>> match(Target& target,
                                                const std::vector<Column>& columns) const {
    const auto column_takes = [&](const arrow::Field& field, std::size_t column) {
      return takes(columns[column], *field.type());
    };
    return match_columns(*schema(), target.stored(columns),
                         {.takes = column_takes, .key = table().key, .refusal = refusal()});
  }

  /// The table's column for each field. It gains those that it lacks.
  std::vector<Column> fit_columns(Target& target) const {
    const std::vector<Column> columns = target.columns();
    const auto matches = match(target, columns);
    std::vector<Column> fitted;
    for (int i = 0; i < schema()->num_fields(); ++i) {
      if (matches[i]) {
        fitted.push_back(columns[*matches[i]]);
      } else {
        target.add_column(*schema()->field(i));
      }
    }
    return fitted.size() == matches.size() ? fitted : fit_columns(target);
  }

  /// What to put after FROM for the rows that a replay removes, without the table's own columns.
  std::string rewritten_rows(Target& target) const {
    const std::vector<Column> stored = target.columns();
    std::vector<std::string> names;
    for (const std::optional<std::size_t> column : match(target, stored)) {
      if (column) names.push_back(stored[*column].name);
    }
    return message("(SELECT {} FROM {} WHERE {})", for_each_name(names, "#"), target.sql(),
                   table().truncates() ? "true" : table().rewritten_rows);
  }

  /// Makes way for the run's first rows, and counts the rows that it removes.
  std::int64_t begin_run(Target& target) const {
    std::int64_t removed = 0;
    if (!target.run_has_begun()) {
      if (table().truncates()) removed = target.truncate();
      if (!table().rewritten_rows.empty()) removed = target.remove(table().rewritten_rows);
      if (!target.has_rows()) target.forget_inputs();
    }
    target.record_inputs();
    return removed;
  }

  /// Keeps the epochs before the first with a refused row. It loads the later ones too, but only
  /// to learn of all such rows at once.
  void apply(Connection& connection, Target& target, std::span<const Committable> epochs,
             Outcome& outcome) const {
    connection.run("SAVEPOINT clean");
    create_missing(target);
    std::int64_t replaced = target.epoch() == 0 ? begin_run(target) : 0;
    Loader loader(connection, target.sql(), fit_columns(target), *schema(), table());
    for (const Committable& epoch : epochs.subspan(outcome.committed)) {
      replaced += loader.load(outbox(), outbox().parts(epoch), outcome.refused);
      if (!outcome.refused.empty()) continue;
      target.record_progress(epoch.epoch);
      connection.run("RELEASE clean");
      connection.run("SAVEPOINT clean");
      ++outcome.committed;
      outcome.replaced = replaced;
    }
    connection.run("ROLLBACK TO clean");
  }

  Address address_;
  TableName name_;
  std::unique_ptr<Connection> idle_;
  bool has_worked_ = false;
  FirstContact first_contact_;
  Epoch committed_ = 0;
  /// Rows replaced that the ledger has yet to hear of.
  std::int64_t replaced_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const PostgresWriteOptions& options, const SchemaPtr& schema) {
  check_table_options(options.table, *schema, "Postgres");
  for (const auto& field : schema->fields()) {
    if (field->name().size() <= kLongestName) continue;
    throw PipelineError(
        message("Postgres takes names of at most {} bytes. Rename `{}` with "
                "MapToFields.",
                kLongestName, field->name()));
  }
  return std::make_unique<PostgresSink>(options.table, schema, Address(options.login));
}

}  // namespace millrace::postgres
