#include "io/duckdb/duckdb_sink.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "graph/placement.h"
#include "host/disk.h"
#include "io/duckdb/encoded_rows.h"
#include "io/duckdb/letter_table.h"
#include "io/duckdb/warehouse.h"
#include "io/tables/merge.h"

namespace millrace {
namespace {

TableName parse_table_name(const std::string& text) {
  const std::size_t dot = text.find('.');
  TableName table{dot == std::string::npos ? "main" : text.substr(0, dot), text.substr(dot + 1)};
  if (table.schema.empty() || table.name.empty() || table.name.contains('.')) {
    throw PipelineError(message("`{}` is not a table's name. Write `name` or `schema.name`.", text),
                        text);
  }
  if (to_lower(table.schema) == kBookkeepingSchema) {
    throw PipelineError(
        message("the schema `{}` holds Millrace's own records. Choose another.", table.schema),
        text);
  }
  return table;
}

void check_options(const DuckDbSinkOptions& options, const arrow::Schema& schema) {
  if (options.path.empty() || options.path.ends_with('/') || options.path.starts_with(":memory:") ||
      options.path.contains("://")) {
    throw PipelineError(
        message("`{}` is not a local file. Give a `path` such as warehouse.duckdb.", options.path),
        options.path);
  }
  if (const std::string whole = real_path(options.path); whole.contains('?')) {
    throw PipelineError(message("DuckDB takes the `?` in {} for the start of a URL's query, and "
                                "would misplace its log. Give a `path` without one.",
                                whole),
                        options.path);
  }
  check_table_options(options.table, schema, "DuckDB");
  sql::require_distinct_names(schema.fields());
}

class DuckDbSink final : public RewritableSink, public LetterStore, public AtPath {
 public:
  DuckDbSink(DuckDbSinkOptions options, SchemaPtr schema)
      : options_(std::move(options)),
        table_(parse_table_name(options_.table.name)),
        schema_(std::move(schema)) {
    check_options(options_, *schema_);
  }

  bool has_key() const override { return options_.table.has_key(); }
  Upsert upsert() const override { return options_.table.upsert(); }
  bool can_reject() const override { return true; }
  std::string path() const override { return options_.path; }

  std::string describe() const override {
    return describe_table(options_.table, *schema_, options_.path);
  }

  void rewrite(const Rewrite& rewrite) override {
    options_.table.rewrite(rewrite);
    if (writer_) writer_->rewrite(rewrite);
  }

  std::optional<Difference> preview(std::span<const Committable> epochs) override {
    return warehouse_->preview(*writer_, epochs);
  }

  void open(const SinkContext& context) override {
    writer_ = std::make_shared<TableWriter>(options_, table_, schema_, context);
    warehouse_ = Warehouse::shared_by(options_.path, context);
    warehouse_->enrol(writer_);
    begun_ = writer_->had_begun();
  }

  Destination& destination() override { return *warehouse_; }

  // On Flink, workers that never open the sink encode for it, and know nothing of its constraints.
  Batch encode(const Batch& batch) const override {
    if (writer_ && writer_->outbox()) return marked_for_outbox(Outbox::encode(batch));
    return Spool::encode(has_key() ? with_retractions(batch) : batch);
  }

  void write(const Batch& encoded) override {
    if (!writer_->outbox()) return writer_->spool().write(encoded);
    if (is_for_outbox(encoded)) return writer_->outbox()->write(encoded);
    for (const Batch& rows : decode_spooled(encoded, writer_->spool().schema(), has_key())) {
      writer_->outbox()->write(Outbox::encode(rows));
    }
  }

  void end_input() override { is_ending_ = !writer_->context().dead_letters; }

  std::optional<Prepared> prepare(Epoch epoch) override {
    // Even with no rows, the first commit makes the table, and the last records the run's end.
    const bool is_first = !std::exchange(begun_, true);
    const bool is_last = std::exchange(is_ending_, false);
    if (writer_->outbox()) return writer_->outbox()->prepare(epoch, is_last);
    if (!is_first && !is_last && !writer_->spool().has_rows()) return std::nullopt;
    return writer_->spool().prepare(epoch, is_last);
  }

  void read_letters(const OnLetters& on_letters) const override {
    read_letter_table(options_.path, table_, on_letters);
  }

  void remove_letters(std::span<const LetterId> ids) const override {
    remove_from_letter_table(options_.path, table_, ids);
  }

 private:
  DuckDbSinkOptions options_;
  TableName table_;
  SchemaPtr schema_;
  std::shared_ptr<TableWriter> writer_;
  std::shared_ptr<Warehouse> warehouse_;
  bool begun_ = false;
  bool is_ending_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_duckdb_sink(DuckDbSinkOptions options, SchemaPtr schema) {
  return std::make_unique<DuckDbSink>(std::move(options), std::move(schema));
}

}  // namespace millrace
