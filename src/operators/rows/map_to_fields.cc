#include "operators/rows/map_to_fields.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "millrace/errors.h"
#include "operators/rows/conditions.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class Mapper final : public Operator {
 public:
  Mapper(const std::optional<sql::Expressions>& where, std::vector<int> kept,
         const sql::Expressions& expressions, SchemaPtr output)
      : where_(where),
        kept_(std::move(kept)),
        evaluator_(expressions),
        output_(std::move(output)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    if (where_) batch = batch.select(filter_rows(*where_, batch, out));
    sql::Evaluated evaluated = evaluator_.evaluate(batch);
    arrow::ArrayVector columns;
    for (const int column : kept_) columns.push_back(batch.columns->column(column));
    columns.append_range(evaluated.values);

    Batch mapped = set_aside(batch, std::move(evaluated.failures), out);
    mapped.columns =
        arrow::RecordBatch::Make(output_, batch.columns->num_rows(), std::move(columns));
    pass_on(std::move(mapped), out);
  }

 private:
  std::optional<sql::Evaluator> where_;
  std::vector<int> kept_;
  sql::Evaluator evaluator_;
  SchemaPtr output_;
};

std::vector<int> kept_columns(const arrow::Schema& input, const MapToFields& options) {
  if (!options.append) {
    if (options.drop.empty()) return {};
    throw PipelineError("`drop` leaves out fields that `append` would keep. Add `append: true`.",
                        "drop");
  }
  const std::vector<int> dropped = field_indices(input, options.drop);
  std::vector<int> kept;
  for (int column = 0; column < input.num_fields(); ++column) {
    if (std::ranges::contains(dropped, column)) continue;
    const std::string& name = input.field(column)->name();
    if (std::ranges::contains(options.fields, name)) {
      throw PipelineError(
          message("the input has a field `{}` already. To replace it, add `drop: [{}]`.", name,
                  name),
          name);
    }
    kept.push_back(column);
  }
  return kept;
}

Shape mapped_shape(const Shape& input, const sql::Expressions& expressions,
                   const MapToFields& options) {
  Shape output = input;
  std::erase_if(output.pane_fields, [&](const std::string& field) {
    return !options.append || std::ranges::contains(options.drop, field);
  });
  for (std::size_t i = 0; i < options.fields.size(); ++i) {
    const std::string& code = expressions.text(i);
    if (input.reads_pane_field(code)) output.pane_fields.push_back(options.fields[i]);
    // Anything but a copy of a field may fail, or give each version another key.
    output.loses_versions |= input.schema->GetFieldIndex(code) < 0;
  }
  output.loses_versions |= options.where.has_value();
  if (options.where && input.reads_pane_field(*options.where)) output.settle();
  return output;
}

}  // namespace

Transform plan_map_to_fields(const Shape& input, const sql::Expressions& expressions,
                             const MapToFields& options) {
  const std::vector<int> kept = kept_columns(*input.schema, options);
  arrow::FieldVector fields;
  for (const int column : kept) fields.push_back(input.schema->field(column));
  for (std::size_t i = 0; i < options.fields.size(); ++i) {
    fields.push_back(arrow::field(options.fields[i], expressions.type(i)));
  }
  if (fields.empty()) throw PipelineError("the rows would have no fields. Name some in `fields`.");
  const SchemaPtr output = arrow::schema(std::move(fields));
  std::optional<sql::Expressions> where;
  if (options.where) where.emplace(input.schema, std::vector{*options.where});
  const Shape shape = mapped_shape(input, expressions, options).with_schema(output);
  return stateless<Mapper>({{"", shape}}, where, kept, expressions, output);
}

}  // namespace millrace
