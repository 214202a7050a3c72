#include "operators/rows/flatten.h"

#include <algorithm>
#include <tuple>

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

/// Each window's versions in the order that they were made, whichever way each has come.
Batch in_order_of_versions(const Batch& batch) {
  Rows order(std::from_range, batch.rows());
  std::ranges::stable_sort(order, {}, [&](RowId row) {
    const Pane& pane = (*batch.panes)[row];
    // A session that grows numbers its panes afresh.
    const Window window = batch.windows ? (*batch.windows)[row] : kGlobalWindow;
    const Duration length = window == kGlobalWindow ? Duration{} : window.end - window.start;
    const int moment = !pane.retracts ? 0 : pane.retraction == Retraction::dropped ? -1 : 1;
    return std::tuple(length, pane.index, moment);
  });
  return batch.take(order);
}

class Flattener final : public Operator {
 public:
  Flattener(SchemaPtr output, bool joins_versions)
      : output_(std::move(output)), joins_versions_(joins_versions) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    const std::int64_t length = batch.columns->num_rows();
    arrow::ArrayVector columns;
    for (const auto& field : output_->fields()) {
      columns.push_back(
          conformed(batch.columns->GetColumnByName(field->name()), field->type(), length));
    }
    batch.columns = arrow::RecordBatch::Make(output_, length, std::move(columns));
    if (joins_versions_ && batch.panes) return versions_.push_back(std::move(batch));
    pass_on(std::move(batch), out);
  }

  Progress advance(Timestamp watermark, Output& out) override {
    for (const Batch& batch : gather(std::exchange(versions_, {}))) {
      pass_on(in_order_of_versions(batch), out);
    }
    return {watermark};
  }

 private:
  SchemaPtr output_;
  bool joins_versions_;
  /// Only until the round ends.
  std::vector<Batch> versions_;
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
  merged.loses_versions |= other.loses_versions;
  if (merged.revised_by.empty()) merged.revised_by = other.revised_by;
  if (merged.split_by.empty()) merged.split_by = other.split_by;
  merged.pane_fields.append_range(other.pane_fields);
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
  if (std::ranges::any_of(inputs, &Shape::is_revised)) merged.pane_fields.clear();
  const auto has_versions = [](const Shape& input) { return !input.revised_by.empty(); };
  return stateless<Flattener>({{"", merged}}, merged.schema,
                              std::ranges::count_if(inputs, has_versions) > 1);
}

}  // namespace millrace
