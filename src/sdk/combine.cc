#include "millrace/combine.h"

#include <algorithm>
#include <ranges>

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "operators/grouping/combine.h"
#include "operators/grouping/combiner.h"
#include "sdk/builder.h"
#include "sdk/guarded.h"
#include "sdk/objects.h"

namespace millrace::detail {
namespace {

/// A struct whose one field is a `value`, so that a column of any type reads as a row.
Type wrapped(const Type& value) {
  Type row = value;
  row.form = Form::record;
  row.fields = {{"value", 0, &value}};
  row.positional = true;
  return row;
}

class UserAccumulator final : public Accumulator {
 public:
  explicit UserAccumulator(const UserCombiner& combiner)
      : combiner_(combiner), total_(*combiner.accumulator.type) {
    total_.reserve(1);
  }

  void add(const void* input) { combiner_.add(total_[0], input); }
  void merge(const Accumulator& other) override {
    combiner_.merge(total_[0], static_cast<const UserAccumulator&>(other).total_[0]);
  }
  void extract(ByteWriter& out) const override {
    Objects result(*combiner_.result);
    result.reserve(1);
    combiner_.extract(total_[0], result[0]);
    const ArrayPtr column = to_column(*combiner_.result, result[0], 1);
    std::string bytes;
    RowEncoder(*column).encode(0, bytes);
    out.raw(bytes);
  }

  void encode(ByteWriter& out) const override { combiner_.accumulator.encode(total_[0], out); }
  void decode(ByteReader& in) override { combiner_.accumulator.decode(in, total_[0]); }
  std::size_t memory() const override {
    return sizeof(*this) + total_.type().size + combiner_.heap_bytes(total_[0]);
  }

 private:
  const UserCombiner& combiner_;
  Objects total_;
};

class CombinerAdapter final : public Combiner {
 public:
  CombinerAdapter(std::shared_ptr<const UserCombiner> combiner, const arrow::Schema& schema,
                  const std::string& value)
      : combiner_(std::move(combiner)),
        row_(wrapped(*combiner_->input)),
        reader_(row_, arrow::Schema({value.empty()
                                         ? arrow::field("element", arrow::struct_(schema.fields()))
                                         : schema.field(field_index(schema, value))})) {}

  TypePtr result_type() const override { return column_type_of(*combiner_->result); }
  std::string describe() const override { return layout_of(*combiner_->accumulator.type); }
  std::unique_ptr<Accumulator> create() const override {
    return std::make_unique<UserAccumulator>(*combiner_);
  }

  void add(const Input& input, std::vector<Rejection>& failures) const override {
    Elements values(reader_, std::min(input.rows.size(), Elements::kBlockSize));
    values.start(RowEncoder(input.values), input.rows);
    for (std::size_t i = 0; i < input.rows.size(); ++i) {
      auto& total = static_cast<UserAccumulator&>(*input.accumulators[i]);
      if (const void* value = values.at(i); value == nullptr) {
        failures.push_back({input.rows[i], Failure::invalid, *values.misfit(i)});
      } else if (auto thrown = guarded([&] { total.add(value); })) {
        failures.push_back({input.rows[i], Failure::error, *std::move(thrown)});
      }
    }
  }

 private:
  std::shared_ptr<const UserCombiner> combiner_;
  Type row_;
  ObjectReader reader_;
};

CombineFn function_named(std::string_view name) {
  for (std::uint8_t fn = 0; fn <= std::to_underlying(CombineFn::custom); ++fn) {
    if (name_of(CombineFn{fn}) == name) return CombineFn{fn};
  }
  throw PipelineError(message("there is no aggregate `{}`. Use those in millrace::agg.", name));
}

}  // namespace

Node add_combine(Node input, const Fields& group_by, const std::vector<CombinedField>& fields) {
  return input.builder->apply("Combine", {input}, [&](const std::string& step) {
    const Shape shape = shape_of(input);
    CombineOptions options{.step = step, .group_by = group_by.names};
    for (const auto& [field, how] : fields) {
      options.aggregations.push_back({field.name, function_named(how.fn), how.value.name, how.n});
      if (!how.combiner) continue;
      options.aggregations.back().combiner =
          std::make_shared<CombinerAdapter>(how.combiner, *shape.schema, how.value.name);
    }
    return plan_combine(shape, options);
  });
}

}  // namespace millrace::detail
