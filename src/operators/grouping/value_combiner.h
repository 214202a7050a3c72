#pragma once

#include <memory>
#include <string>
#include <utility>

#include "data/row_codec.h"
#include "operators/grouping/combiner.h"

namespace millrace {

/// A combiner for values of any type, which its accumulators see as a RowEncoder writes them. Each
/// starts as a copy of `empty`, and has `add(const std::string& value, Timestamp event_time)`.
template <class State>
class ValueCombiner final : public Combiner {
 public:
  ValueCombiner(TypePtr result, State empty)
      : result_(std::move(result)), empty_(std::move(empty)) {}

  TypePtr result_type() const override { return result_; }
  std::string describe() const override { return State::kName; }
  std::unique_ptr<Accumulator> create() const override { return std::make_unique<State>(empty_); }

  void add(const Input& input, std::vector<Rejection>& /*failures*/) const override {
    constexpr bool kKeepsNulls = requires { State::kKeepsNulls; };
    const RowEncoder encoder(input.values);
    std::string value;
    for (std::size_t i = 0; i < input.rows.size(); ++i) {
      const RowId row = input.rows[i];
      if (!kKeepsNulls && encoder.columns().front().is_null(row)) continue;
      value.clear();
      encoder.encode(row, value);
      static_cast<State*>(input.accumulators[i])->add(value, input.batch.event_time(row));
    }
  }

 private:
  TypePtr result_;
  State empty_;
};

template <class State>
std::shared_ptr<const Combiner> value_combiner(TypePtr result, State empty) {
  return std::make_shared<ValueCombiner<State>>(std::move(result), std::move(empty));
}

void encode_values(const auto& values, ByteWriter& out) {
  out.varint(values.size());
  for (const std::string& value : values) out.text(value);
}

void decode_values(ByteReader& in, auto& values) {
  for (auto left = in.varint(); left > 0; --left)
    values.insert(values.end(), std::string(in.text()));
}

/// Writes encoded values as one encoded list.
void write_list(const auto& values, ByteWriter& out) {
  out.fixed(true);
  out.varint(values.size());
  for (const auto& value : values) out.raw(value);
}

/// Judged by one of them, since this is asked after every batch.
std::size_t memory_of_values(const auto& values) {
  return values.empty() ? 0 : values.size() * (sizeof(std::string) + values.begin()->size());
}

}  // namespace millrace
