#include "operators/rows/flatten.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "host/status.h"
#include "millrace/errors.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class Flattener final : public Operator {
 public:
  Flattener(std::vector<std::vector<int>> orders, SchemaPtr output)
      : orders_(std::move(orders)), output_(std::move(output)) {}

  void process(int input, Batch batch, Output& out) override {
    arrow::ArrayDataVector columns;
    for (const int column : orders_[input]) {
      // The types can differ in which of their members are required.
      const TypePtr& type = output_->field(static_cast<int>(columns.size()))->type();
      columns.push_back(must(batch.columns->column(column)->View(type))->data());
    }
    batch.columns =
        arrow::RecordBatch::Make(output_, batch.columns->num_rows(), std::move(columns));
    pass_on(std::move(batch), out);
  }

 private:
  /// For each input, where it has each of the output's columns.
  std::vector<std::vector<int>> orders_;
  SchemaPtr output_;
};

/// The same fields, with none required at any depth.
arrow::FieldVector optional_fields(arrow::FieldVector fields) {
  for (auto& field : fields) {
    TypePtr type = field->type();
    if (kind_of(*type) == Kind::record) type = arrow::struct_(optional_fields(type->fields()));
    if (kind_of(*type) == Kind::list) type = arrow::list(optional_fields(type->fields()).front());
    field = arrow::field(field->name(), type);
  }
  return fields;
}

/// Says how `other` differs from `first`, or nothing if it has the same fields.
std::string difference(const arrow::Schema& first, const arrow::Schema& other) {
  for (const auto& field : first.fields()) {
    const auto namesake = other.GetFieldByName(field->name());
    if (!namesake) return message("lacks `{}`", field->name());
    if (type_name(*namesake->type()) != type_name(*field->type())) {
      return message("has `{}` as {}, not {}", field->name(), type_name(*namesake->type()),
                     type_name(*field->type()));
    }
  }
  for (const std::string& name : other.field_names()) {
    if (!first.GetFieldByName(name)) return message("also has `{}`", name);
  }
  return "";
}

/// What can be said of rows that may have come from either.
void widen(Shape& merged, const Shape& other) {
  merged.bounded &= other.bounded;
  merged.has_event_time &= other.has_event_time;
  merged.can_be_late |= other.can_be_late;
  merged.grouped &= other.grouped;
  merged.retracts |= other.retracts;
  if (merged.revised_by.empty()) merged.revised_by = other.revised_by;
}

}  // namespace

Transform plan_flatten(const std::vector<Shape>& inputs, const std::vector<std::string>& names) {
  const Shape& first = inputs.front();
  Shape merged = first.with_schema(arrow::schema(optional_fields(first.schema->fields())));
  std::vector<std::vector<int>> orders;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto refuse = [&](const std::string& why) {
      throw PipelineError(message("cannot merge `{}` with `{}`: it {}", names[i], names[0], why),
                          names[i]);
    };
    const Shape& input = inputs[i];
    if (const std::string why = difference(*first.schema, *input.schema); !why.empty()) {
      refuse(why + ". Give them the same fields with MapToFields.");
    }
    if (input.windowing != first.windowing ||
        (input.grouped != first.grouped && first.windowing.kind != Windowing::Kind::global)) {
      refuse("is in other windows. Put the same WindowInto after each.");
    }
    widen(merged, input);
    orders.push_back(field_indices(*input.schema, first.schema->field_names()));
  }
  return stateless<Flattener>({{"", merged}}, orders, merged.schema);
}

}  // namespace millrace
