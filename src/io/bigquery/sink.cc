#include <algorithm>
#include <set>

#include <arrow/type.h>

#include "host/clock.h"
#include "io/bigquery/appender.h"
#include "io/bigquery/design.h"
#include "io/bigquery/records.h"
#include "io/tables/outbox_sink.h"

namespace millrace::bigquery {
namespace {

std::set<std::string> folded(const std::vector<std::string>& names) {
  std::set<std::string> lower;
  for (const std::string& name : names) lower.insert(to_lower(name));
  return lower;
}

class BigQuerySink final : public OutboxSink {
 public:
  BigQuerySink(const BigQueryWriteOptions& options, const SchemaPtr& rows)
      : OutboxSink(options.table, rows, "BigQuery"),
        id_(TableId::parse(options.table.name)),
        design_(design_table(options, *rows)) {}

  std::vector<CommitCount> commit(std::span<const Committable> epochs) override {
    if (!appender_) begin();
    try {
      appender_->commit(outbox(), epochs);
    } catch (const NotFound&) {
      if (table_api_->find(id_)) throw;
      throw JobError(disagreement(label(), "the table has been dropped"));
    }
    return {};
  }

  void rewrite(const Rewrite& rewrite) override {
    if (rewrite.rows.empty()) return OutboxSink::rewrite(rewrite);
    throw PipelineError(
        message("a range cannot be replayed into {}. Leave out --from and --to.", label()),
        table().name);
  }

 private:
  void check_target() override {
    const std::optional<Emulator> emulator = Emulator::from_environment();
    write_api_.emplace(emulator);
    table_api_.emplace(emulator);
    cursor_ = Cursor::load(context(), id_);
    check_progress(label(), cursor_.epoch, context());
    try {
      if (const std::optional<Table> stored = table_api_->find(id_)) {
        std::ignore = fit(*stored);
        if (cursor_.begun_at == 0 && context().pending.empty()) check_new_run();
      } else {
        check_may_create();
      }
    } catch (const Unauthenticated& error) {
      throw JobError(message("{}. Check the credentials.", error.what()));
    }
  }

  void check_may_create() {
    // Dropping the table of dead letters is a fair way to clear it.
    if (cursor_.begun_at != 0 && !context().dead_letters) {
      throw PipelineError(disagreement(label(), "the table has been dropped"));
    }
    require_leave_to_create();
    if (table_api_->has_dataset(id_)) return;
    throw PipelineError(
        message("{}: there is no dataset `{}`. Create it.", refusal(), id_.dataset));
  }

  void check_new_run() {
    // A query takes a second and a further role, so none is made that cannot matter.
    const bool could_double = !context().inputs.empty() && !has_key() && !table().truncates();
    const bool could_lose = !context().inputs.empty() && table().rewrites();
    if (!could_double && !could_lose && table().write_disposition != WriteDisposition::empty)
      return;
    Records records(*table_api_, id_);
    if (!records.table_has_rows()) return;
    check_rerun({.name = label(),
                 .taken = records.inputs(),
                 .disposition = table().write_disposition,
                 .has_key = has_key(),
                 .choices = "or drop the table"},
                context());
  }

  std::vector<std::optional<Column>> fit(const Table& stored) const {
    if (has_key() && folded(stored.primary_key) != folded(table().key)) {
      throw PipelineError(
          message("{}: to replace rows by `key`, it needs PRIMARY KEY ({}) NOT "
                  "ENFORCED. Alter the table.",
                  refusal(), join(table().key)));
    }
    return fit_columns(*schema(), stored.columns, {.key = table().key, .refusal = refusal()});
  }

  /// The table's column for each field. The table is made, or gains columns, as needed.
  Columns shape_table() {
    std::optional<Table> stored = table_api_->find(id_);
    if (!stored) {
      check_may_create();
      table_api_->create(id_, design_);
      stored = design_;
    }
    const auto designed = fit(design_);
    const auto fitted = fit(*stored);
    Columns columns;
    Columns added;
    for (std::size_t i = 0; i < fitted.size(); ++i) {
      Column& column = columns.emplace_back(fitted[i].value_or(*designed[i]));
      if (fitted[i]) continue;
      column.required = false;
      added.push_back(column);
    }
    if (!added.empty()) table_api_->add_columns(id_, added);
    return columns;
  }

  void begin() {
    RowFormat format{
        .columns = shape_table(), .has_key = has_key(), .cuts_values = context().dead_letters};
    if (cursor_.begun_at == 0) {
      Records(*table_api_, id_).begin_run(context(), table().truncates());
      cursor_.begun_at = system_time().time_since_epoch().count();
    }
    format.run_rank = cursor_.begun_at;
    if (!table().order_by.empty()) format.order_by = field_index(*schema(), table().order_by);
    appender_.emplace(*write_api_, id_, std::move(format), context(), cursor_);
  }

  TableId id_;
  Table design_;
  std::optional<WriteApi> write_api_;
  std::optional<TableApi> table_api_;
  /// As the sink was opened. The appender takes it over.
  Cursor cursor_;
  std::optional<Appender> appender_;
};

std::unique_ptr<Sink> make_sink(const BigQueryWriteOptions& options, const SchemaPtr& schema) {
  return std::make_unique<BigQuerySink>(options, schema);
}

}  // namespace
}  // namespace millrace::bigquery

extern "C" const millrace::BigQuery millrace_connector{.write = millrace::bigquery::make_sink};
