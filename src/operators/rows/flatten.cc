#include "operators/rows/flatten.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "host/status.h"
#include "millrace/errors.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

/// `column` as a `type` that has at least its fields, at any depth. The others are NULL.
ArrayPtr conformed(const ArrayPtr& column, const TypePtr& type, std::int64_t length) {
  if (!column) return must(arrow::MakeArrayOfNull(type, length));
  if (column->type()->Equals(type)) return column;
  const auto data = column->data()->Copy();
  data->type = type;
  data->child_data.clear();
  for (const auto& field : type->fields()) {
    const int place =
        kind_of(*type) == Kind::list
            ? 0
            : static_cast<const arrow::StructType&>(*column->type()).GetFieldIndex(field->name());
    const ArrayPtr child =
        place < 0 ? nullptr : arrow::MakeArray(column->data()->child_data[place]);
    data->child_data.push_back(
        conformed(child, field->type(), data->offset + data->length)->data());
  }
  return arrow::MakeArray(data);
}

class Flattener final : public Operator {
 public:
  explicit Flattener(SchemaPtr output) : output_(std::move(output)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const std::int64_t length = batch.columns->num_rows();
    arrow::ArrayVector columns;
    for (const auto& field : output_->fields()) {
      columns.push_back(
          conformed(batch.columns->GetColumnByName(field->name()), field->type(), length));
    }
    batch.columns = arrow::RecordBatch::Make(output_, length, std::move(columns));
    pass_on(std::move(batch), out);
  }

 private:
  SchemaPtr output_;
};

arrow::FieldVector united(arrow::FieldVector fields, const arrow::FieldVector& others,
                          const std::string& prefix);

/// Holds the values of both, with no field required. Throws PipelineError if no type does.
TypePtr united(const TypePtr& type, const TypePtr& other, const std::string& path) {
  const Kind kind = kind_of(*type);
  if (kind == Kind::record && kind_of(*other) == kind) {
    return arrow::struct_(united(type->fields(), other->fields(), path + "."));
  }
  if (kind == Kind::list && kind_of(*other) == kind) {
    return arrow::list(united(type->field(0)->type(), other->field(0)->type(), path));
  }
  if (type_name(*type) == type_name(*other)) return type;
  throw PipelineError(message("has `{}` as {}, not {}", path, type_name(*other), type_name(*type)));
}

arrow::FieldVector united(arrow::FieldVector fields, const arrow::FieldVector& others,
                          const std::string& prefix) {
  const auto named = [](const arrow::FieldVector& among, const std::string& name) {
    const auto found = std::ranges::find(among, name, &arrow::Field::name);
    return found == among.end() ? nullptr : *found;
  };
  for (const auto& other : others) {
    if (!named(fields, other->name())) fields.push_back(other);
  }
  for (auto& field : fields) {
    const auto other = named(others, field->name());
    field = arrow::field(field->name(), united(field->type(), (other ? other : field)->type(),
                                               prefix + field->name()));
  }
  return fields;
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
  Shape merged = first;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto refuse = [&](const std::string& why) {
      throw PipelineError(message("cannot merge `{}` with `{}`: it {}", names[i], names[0], why),
                          names[i]);
    };
    const Shape& input = inputs[i];
    try {
      merged.schema = arrow::schema(united(merged.schema->fields(), input.schema->fields(), ""));
    } catch (const PipelineError& clash) {
      refuse(message("{}. Give it one type with MapToFields.", clash.what()));
    }
    if (input.windowing != first.windowing ||
        (input.grouped != first.grouped && first.windowing.kind != Windowing::Kind::global)) {
      refuse("is in other windows. Put the same WindowInto after each.");
    }
    widen(merged, input);
  }
  return stateless<Flattener>({{"", merged}}, merged.schema);
}

}  // namespace millrace
