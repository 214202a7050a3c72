#include "operators/rows/lookup_join.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "data/json_text.h"
#include "millrace/errors.h"
#include "operators/rows/lookup_index.h"
#include "operators/rows/picks.h"
#include "operators/rows/sieve.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

using Unmatched = LookupJoin::Unmatched;

struct LookupPlan {
  std::shared_ptr<IndexedTable> table;
  std::string path;
  std::vector<int> key_fields;
  std::vector<int> added_columns;
  Unmatched unmatched;
  bool many;
  Sieve sieve;
  SchemaPtr output;
};

class Joiner final : public Operator {
 public:
  explicit Joiner(LookupPlan plan) : plan_(std::move(plan)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const auto index = plan_.table->current(out.now());
    const Keys keys(batch, plan_.key_fields);
    const Batch key_fields = batch.project(plan_.key_fields);
    std::vector<Rejection> rejections;
    std::int64_t unmatched = 0;
    for (const RowId row : batch.rows()) {
      const std::span<const RowId> matches = index->rows_of(keys[row]);
      if (matches.empty() ? plan_.unmatched == Unmatched::dead_letter
                          : matches.size() > 1 && !plan_.many) {
        rejections.push_back(rejection(key_fields, row, matches.size()));
      } else if (matches.empty() && plan_.unmatched == Unmatched::drop) {
        ++out.verdicts().filtered;
        // It may have to withdraw an earlier version of itself, which the sieve decides.
        if (batch.panes) add(row, matches);
      } else {
        ++out.verdicts().accepted;
        unmatched += static_cast<int>(matches.empty());
        const auto first = static_cast<RowId>(parents_.size());
        add(row, matches);
        for (RowId joined = first; joined < parents_.size(); ++joined) kept_.push_back(joined);
      }
      if (parents_.size() >= kRowsPerBatch) flush(batch, *index, out);
    }
    if (!parents_.empty()) flush(batch, *index, out);
    if (unmatched > 0) out.count("unmatched", unmatched);
    out.reject(batch, std::move(rejections));
  }

 private:
  void add(RowId row, std::span<const RowId> matches) {
    parents_.insert(parents_.end(), std::max<std::size_t>(matches.size(), 1), row);
    if (matches.empty()) matches_.add_null();
    for (const RowId match : matches) matches_.add(match);
  }

  Rejection rejection(const Batch& key_fields, RowId row, std::size_t matches) const {
    std::string reason = matches == 0 ? message("no row of {} has the key ", plan_.path)
                                      : message("{} rows of {} have the key ", matches, plan_.path);
    write_json_row(*key_fields.columns, row, reason);
    if (matches > 0) reason += ". To join each of them, set `many: true`";
    return {row, matches == 0 ? Failure::invalid : Failure::error, std::move(reason)};
  }

  void flush(const Batch& batch, const LookupIndex& index, Output& out) {
    const Rows parents = std::exchange(parents_, {});
    const Picks matches = std::exchange(matches_, {});
    const bool is_unchanged = !batch.selection && std::ranges::equal(parents, batch.rows());
    Batch joined = is_unchanged ? batch : batch.take(parents);
    arrow::ArrayVector columns = joined.columns->columns();
    for (const int column : plan_.added_columns) {
      columns.push_back(matches.from(index.columns()->column(column)));
    }
    joined.columns = arrow::RecordBatch::Make(plan_.output, joined.size(), std::move(columns));
    plan_.sieve.emit(joined, std::exchange(kept_, {}), out);
  }

  LookupPlan plan_;
  Rows parents_;
  Picks matches_;
  Rows kept_;
};

int column_index(const arrow::Schema& table, const std::string& name, const std::string& path) {
  const int column = table.GetFieldIndex(name);
  if (column >= 0) return column;
  throw PipelineError(message("the table in {} has no column `{}`. {}", path, name,
                              did_you_mean(name, table.field_names())),
                      name);
}

std::string fingerprint_of(const LookupSource& table) try {
  std::string fingerprint;
  for (const Input& input : table.open(table.schema)->inputs()) {
    fingerprint += message("{} {};", input.fingerprint, input.version);
  }
  return fingerprint;
} catch (const std::runtime_error&) {
  // `check` needs no table whose schema is declared, and a run reports this when it reads it.
  return "unreadable";
}

}  // namespace

Transform plan_lookup_join(const Shape& input, LookupJoin options) {
  if (options.key.empty()) throw PipelineError("`key` is empty. Name a field to match on.", "key");
  LookupPlan plan{.path = options.table.name,
                  .unmatched = options.unmatched,
                  .many = options.many,
                  .sieve = Sieve(input)};
  const SchemaPtr found = LookupTable(options.table).schema();

  // The key is read as the stream's type, so that the text "007" is not first taken for a 7.
  arrow::FieldVector columns = found->fields();
  std::vector<int> key_columns;
  for (const auto& [field, column] : options.key) {
    plan.key_fields.push_back(field_index(*input.schema, field));
    key_columns.push_back(column_index(*found, column, plan.path));
    columns[key_columns.back()] =
        arrow::field(column, input.schema->field(plan.key_fields.back())->type());
  }
  if (options.fields.empty()) {
    for (const std::string& name : found->field_names()) {
      if (std::ranges::contains(options.key, name, &LookupJoin::Pair::column)) continue;
      options.fields.push_back({name, name});
    }
  }

  arrow::FieldVector output = input.schema->fields();
  for (const auto& [field, column] : options.fields) {
    if (std::ranges::contains(output, field, &arrow::Field::name)) {
      throw PipelineError(message("the rows have a field `{}` already. Choose the table's columns "
                                  "with `fields`, or rename this one: `fields: {new_name: {}}`.",
                                  field, column),
                          field);
    }
    plan.added_columns.push_back(column_index(*found, column, plan.path));
    output.push_back(arrow::field(field, columns[plan.added_columns.back()]->type()));
  }
  options.table.schema = arrow::schema(std::move(columns));
  const std::string fingerprint = input.bounded ? fingerprint_of(options.table) : "";
  plan.table = std::make_shared<IndexedTable>(std::move(options.table), std::move(key_columns));
  plan.output = arrow::schema(std::move(output));
  Shape shape = input.with_schema(plan.output);
  shape.loses_versions = true;
  const bool drops = plan.unmatched == Unmatched::drop;
  Transform join = stateless<Joiner>({{"", drops ? plan.sieve.output(shape) : shape}}, plan);
  join.state_layout = fingerprint;
  return join;
}

}  // namespace millrace
