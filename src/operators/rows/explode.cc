#include "operators/rows/explode.h"

#include <algorithm>

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "millrace/errors.h"
#include "operators/rows/picks.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

constexpr std::int64_t kMostRowsFromOne = 1'000'000;

using Lists = std::vector<std::shared_ptr<arrow::ListArray>>;

std::int64_t length_at(const arrow::ListArray& list, RowId row) {
  return list.IsNull(row) ? 0 : list.value_length(row);
}

class Exploder final : public Operator {
 public:
  Exploder(std::vector<int> exploded, bool crosses, SchemaPtr output)
      : exploded_(std::move(exploded)),
        crosses_(crosses),
        output_(std::move(output)),
        items_(exploded_.size()) {
    for (int column = 0; column < output_->num_fields(); ++column) {
      if (!std::ranges::contains(exploded_, column)) repeated_.push_back(column);
    }
  }

  void process(int /*input*/, Batch batch, Output& out) override {
    Lists lists;
    for (const int column : exploded_) {
      lists.push_back(std::static_pointer_cast<arrow::ListArray>(batch.columns->column(column)));
    }
    std::vector<Rejection> too_large;
    for (const RowId row : batch.rows()) {
      const std::int64_t count = rows_from(lists, row);
      if (count > kMostRowsFromOne) {
        too_large.push_back(
            {row, Failure::invalid,
             message("it would become more than {} rows", format_count(kMostRowsFromOne))});
        continue;
      }
      ++(count == 0 ? out.verdicts().filtered : out.verdicts().accepted);
      for (std::int64_t number = 0; number < count; ++number) {
        add(lists, row, number);
        if (parents_.size() == kRowsPerBatch) flush(batch, lists, out);
      }
    }
    if (!parents_.empty()) flush(batch, lists, out);
    out.reject(batch, std::move(too_large));
  }

 private:
  /// Stops counting once past the limit.
  std::int64_t rows_from(const Lists& lists, RowId row) const {
    std::int64_t count = crosses_ ? 1 : 0;
    for (const auto& list : lists) {
      const std::int64_t length = length_at(*list, row);
      count = crosses_ ? std::min(count * length, kMostRowsFromOne + 1) : std::max(count, length);
    }
    return count;
  }

  /// In a cross product, the last list turns fastest.
  void add(const Lists& lists, RowId row, std::int64_t number) {
    parents_.push_back(row);
    for (std::size_t i = lists.size(); i-- > 0;) {
      const std::int64_t length = length_at(*lists[i], row);
      const std::int64_t item = crosses_ ? number % length : number;
      if (crosses_) number /= length;
      if (item < length) {
        items_[i].add(lists[i]->value_offset(row) + item);
      } else {
        items_[i].add_null();
      }
    }
  }

  void flush(const Batch& batch, const Lists& lists, Output& out) {
    Batch made = batch.project(repeated_).take(std::exchange(parents_, {}));
    arrow::ArrayVector columns(output_->num_fields());
    for (int i = 0; const int column : repeated_) columns[column] = made.columns->column(i++);
    for (std::size_t i = 0; i < lists.size(); ++i) {
      columns[exploded_[i]] = std::exchange(items_[i], {}).from(lists[i]->values());
    }
    made.columns = arrow::RecordBatch::Make(output_, made.size(), std::move(columns));
    out.emit(std::move(made));
  }

  std::vector<int> exploded_;
  std::vector<int> repeated_;
  bool crosses_;
  SchemaPtr output_;
  Rows parents_;
  std::vector<Picks> items_;
};

}  // namespace

Transform plan_explode(const Shape& input, const std::vector<std::string>& fields,
                       std::optional<bool> cross_product) {
  if (fields.empty()) throw PipelineError("`fields` is empty. Name a list to explode.", "fields");
  if (fields.size() > 1 && !cross_product) {
    throw PipelineError(
        "several lists need `cross_product`: true for every combination of their items, or false "
        "to walk them side by side.",
        "fields");
  }
  const std::vector<int> exploded = field_indices(*input.schema, fields);
  arrow::FieldVector output = input.schema->fields();
  for (const int column : exploded) {
    const std::string name = output[column]->name();
    const TypePtr type = output[column]->type();
    if (std::ranges::count(exploded, column) > 1) {
      throw PipelineError(
          message("`{}` is named twice. For a list of lists, use two Explode steps.", name), name);
    }
    if (kind_of(*type) != Kind::list) {
      throw PipelineError(message("`{}` is {}, and only a list can be exploded. To make one from "
                                  "text, use `string_split` in MapToFields.",
                                  name, type_name(*type)),
                          name);
    }
    output[column] = arrow::field(name, type->field(0)->type());
  }
  const SchemaPtr schema = arrow::schema(std::move(output));
  Shape shape = input.with_schema(schema);
  shape.loses_versions = true;
  return stateless<Exploder>({{"", shape}}, exploded, cross_product.value_or(false), schema);
}

}  // namespace millrace
