#include "operators/grouping/flat_combiners.h"

#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "base/text.h"
#include "data/row_codec.h"
#include "operators/grouping/value_order.h"

namespace millrace {
namespace {

constexpr int kDecimalDigits = 38;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class T>
void write_value(T value, ByteWriter& out) {
  out.fixed(true);
  out.fixed(value);
}

/// For an accumulator that only needs to know that there is a value.
struct Unread {};

template <class T>
T value_at(const RowEncoder::Column& column, RowId row) {
  const std::int64_t at = column.offset + row;
  if constexpr (std::is_same_v<T, Unread>) {
    return {};
  } else if constexpr (std::is_same_v<T, bool>) {
    return arrow::bit_util::GetBit(reinterpret_cast<const std::uint8_t*>(column.values), at);
  } else {
    return load<T>(column.values + at * sizeof(T));
  }
}

struct Count {
  using Value = Unread;
  std::int64_t count;

  void add(Unread /*value*/) { ++count; }
  void merge(const Count& other) { count += other.count; }
  void extract(const arrow::DataType& /*type*/, ByteWriter& out) const { write_value(count, out); }
};

/// An exact total wraps around and counts how often, so only a result that is out of range is an
/// error, whatever the order of its terms.
template <class T, class Total = T>
struct Sum {
  using Value = T;
  Total total;
  std::int64_t wraps;
  std::int64_t count;

  void add(T value) { merge({static_cast<Total>(value), 0, 1}); }
  void merge(const Sum& other) {
    if constexpr (std::is_floating_point_v<Total>) {
      total += other.total;
    } else if (__builtin_add_overflow(total, other.total, &total)) [[unlikely]] {
      wraps += other.total < 0 ? -1 : 1;
    }
    wraps += other.wraps;
    count += other.count;
  }
  void extract(const arrow::DataType& type, ByteWriter& out) const {
    if (count == 0) return out.fixed(false);
    if (!fits()) throw std::overflow_error(message("the sum does not fit {}", type_name(type)));
    write_value(total, out);
  }
  bool fits() const {
    if constexpr (std::is_same_v<Total, Int128>) {
      constexpr Int128 kTenToThe19 = 10'000'000'000'000'000'000ULL;
      constexpr Int128 kLimit = kTenToThe19 * kTenToThe19;
      if (total >= kLimit || total <= -kLimit) return false;
    }
    return wraps == 0;
  }
};

template <class T, class Total = T>
struct Mean : Sum<T, Total> {
  void extract(const arrow::DataType& type, ByteWriter& out) const {
    if (this->count == 0) return out.fixed(false);
    long double whole = std::ldexp(static_cast<long double>(this->wraps), 8 * sizeof(Total)) +
                        static_cast<long double>(this->total);
    if constexpr (std::is_same_v<T, Int128>) {
      whole /= std::pow(10.0L, static_cast<const arrow::DecimalType&>(type).scale());
    }
    write_value(static_cast<double>(whole / this->count), out);
  }
};

template <class T, bool kGreatest>
struct Extreme {
  using Value = T;
  T best;
  bool seen;

  void add(T value) {
    if (!seen || (std::is_lt(kGreatest ? order_of(best, value) : order_of(value, best))))
      best = value;
    seen = true;
  }
  void merge(const Extreme& other) {
    if (other.seen) add(other.best);
  }
  void extract(const arrow::DataType& /*type*/, ByteWriter& out) const {
    seen ? write_value(best, out) : out.fixed(false);
  }
};

template <class State>
class Flat final : public FlatCombiner {
 public:
  /// `type` is what State::extract is told.
  Flat(TypePtr result, TypePtr type) : result_(std::move(result)), type_(std::move(type)) {}

  TypePtr result_type() const override { return result_; }
  std::size_t words() const override { return (sizeof(State) + sizeof(Word) - 1) / sizeof(Word); }

  void add(const arrow::Array& values, std::span<const RowId> rows, std::span<Word* const> groups,
           std::size_t offset) const override {
    const RowEncoder encoder(values);
    const RowEncoder::Column& column = encoder.columns().front();
    const bool has_nulls = column.validity != nullptr;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (has_nulls && column.is_null(rows[i])) continue;
      update(groups[i] + offset,
             [&](State& state) { state.add(value_at<typename State::Value>(column, rows[i])); });
    }
  }
  void merge(Word* into, const Word* from) const override {
    update(into, [from](State& state) { state.merge(load<State>(from)); });
  }
  void extract(const Word* accumulator, ByteWriter& out) const override {
    load<State>(accumulator).extract(*type_, out);
  }

 private:
  static void update(Word* words, const auto& change) {
    if constexpr (alignof(State) <= alignof(Word)) {
      change(*std::start_lifetime_as<State>(words));
    } else {
      auto state = load<State>(words);
      change(state);
      std::memcpy(words, &state, sizeof state);
    }
  }

  TypePtr result_;
  TypePtr type_;
};

template <class State>
std::shared_ptr<const FlatCombiner> flat(const TypePtr& result, const TypePtr& type = nullptr) {
  return std::make_shared<Flat<State>>(result, type ? type : result);
}

std::shared_ptr<const FlatCombiner> make_sum(const TypePtr& type) {
  switch (kind_of(*type)) {
    case Kind::boolean: return flat<Sum<bool, std::int64_t>>(arrow::int64());
    case Kind::integer: return flat<Sum<std::int64_t>>(type);
    case Kind::real: return flat<Sum<double>>(type);
    case Kind::decimal:
      return flat<Sum<Int128>>(
          arrow::decimal128(kDecimalDigits, static_cast<const arrow::DecimalType&>(*type).scale()));
    default: return nullptr;
  }
}

std::shared_ptr<const FlatCombiner> make_mean(const TypePtr& type) {
  switch (kind_of(*type)) {
    case Kind::boolean: return flat<Mean<bool, std::int64_t>>(arrow::float64());
    case Kind::integer: return flat<Mean<std::int64_t>>(arrow::float64());
    case Kind::real: return flat<Mean<double>>(arrow::float64());
    case Kind::decimal: return flat<Mean<Int128>>(arrow::float64(), type);
    default: return nullptr;
  }
}

template <bool kGreatest>
std::shared_ptr<const FlatCombiner> make_extreme(const TypePtr& type) {
  switch (kind_of(*type)) {
    case Kind::boolean: return flat<Extreme<bool, kGreatest>>(type);
    case Kind::integer:
    case Kind::time:
    case Kind::timestamp: return flat<Extreme<std::int64_t, kGreatest>>(type);
    case Kind::date: return flat<Extreme<std::int32_t, kGreatest>>(type);
    case Kind::real: return flat<Extreme<double, kGreatest>>(type);
    case Kind::decimal: return flat<Extreme<Int128, kGreatest>>(type);
    default: return nullptr;
  }
}

}  // namespace

std::shared_ptr<const FlatCombiner> make_flat_combiner(CombineFn fn, const TypePtr& type) {
  const bool is_boolean = kind_of(*type) == Kind::boolean;
  switch (fn) {
    case CombineFn::count: return flat<Count>(arrow::int64());
    case CombineFn::sum: return make_sum(type);
    case CombineFn::mean: return make_mean(type);
    case CombineFn::min: return make_extreme<false>(type);
    case CombineFn::max: return make_extreme<true>(type);
    case CombineFn::all: return is_boolean ? make_extreme<false>(type) : nullptr;
    case CombineFn::any: return is_boolean ? make_extreme<true>(type) : nullptr;
    default: return nullptr;
  }
}

}  // namespace millrace
