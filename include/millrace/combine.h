#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/combiners.h"
#include "millrace/detail/codec.h"
#include "millrace/pipeline.h"

namespace millrace {
namespace detail {

/// A user's combiner, with the types taken out.
struct UserCombiner {
  const Type* input;
  StoredType accumulator;
  const Type* result;
  /// If it throws, the accumulator is as it was.
  std::function<void(void* total, const void* input)> add;
  std::function<void(void* total, const void* other)> merge;
  std::function<void(const void* total, void* result)> extract;
  std::size_t (*heap_bytes)(const void* total);
};

template <class C>
using Extracted = std::remove_cvref_t<decltype(std::declval<const C&>().extract(
    std::declval<const typename C::Accumulator&>()))>;

template <class C>
std::shared_ptr<const UserCombiner> erase_combiner(const C& combiner) {
  using Total = C::Accumulator;
  const auto add = [combiner](void* total, const void* object) {
    Total& sum = *static_cast<Total*>(total);
    const auto& input = *static_cast<const C::Input*>(object);
    if constexpr (noexcept(combiner.add(sum, input))) {
      combiner.add(sum, input);
    } else {
      Total one{};
      combiner.add(one, input);
      combiner.merge(sum, one);
    }
  };
  const auto merge = [combiner](void* total, const void* other) {
    combiner.merge(*static_cast<Total*>(total), *static_cast<const Total*>(other));
  };
  const auto extract = [combiner](const void* total, void* result) {
    check_value(*static_cast<Extracted<C>*>(result) =
                    combiner.extract(*static_cast<const Total*>(total)));
  };
  return std::make_shared<const UserCombiner>(
      &type_of<typename C::Input>(), stored_type_of<Total>(), &type_of<Extracted<C>>(), add, merge,
      extract, [](const void* total) { return heap_bytes(*static_cast<const Total*>(total)); });
}

}  // namespace detail

/// How one field of a Combine is worked out. The functions in `agg` make them.
struct Reduction {
  /// As a pipeline file names it.
  std::string_view fn;
  /// None for the whole element.
  Field value{};
  int n = 0;
  std::shared_ptr<const detail::UserCombiner> combiner{};
};

/// All but `latest`, `collect` and `custom` skip NULLs, as in SQL.
namespace agg {

inline Reduction count(Field value = {}) { return {"count", std::move(value)}; }
inline Reduction sum(Field value) { return {"sum", std::move(value)}; }
inline Reduction min(Field value) { return {"min", std::move(value)}; }
inline Reduction max(Field value) { return {"max", std::move(value)}; }
inline Reduction mean(Field value) { return {"mean", std::move(value)}; }
inline Reduction any(Field value) { return {"any", std::move(value)}; }
inline Reduction all(Field value) { return {"all", std::move(value)}; }
inline Reduction count_distinct(Field value) { return {"count_distinct", std::move(value)}; }
inline Reduction approx_count_distinct(Field value) {
  return {"approx_count_distinct", std::move(value)};
}
/// `n` evenly spaced values, from the least to the greatest.
inline Reduction approx_quantiles(int n, Field value) {
  return {"approx_quantiles", std::move(value), n};
}
inline Reduction top(int n, Field value) { return {"top", std::move(value), n}; }
inline Reduction bottom(int n, Field value) { return {"bottom", std::move(value), n}; }
/// By event time.
inline Reduction latest(Field value = {}) { return {"latest", std::move(value)}; }
inline Reduction collect(Field value = {}) { return {"collect", std::move(value)}; }
template <CombinerType C>
Reduction custom(const C& combiner, Field value = {}) {
  return {"custom", std::move(value), 0, detail::erase_combiner(combiner)};
}

}  // namespace agg

struct CombinedField {
  Field name;
  Reduction reduction;
};

namespace detail {

Node add_combine(Node input, const Fields& group_by, const std::vector<CombinedField>& fields);

/// A row whose one column is a record.
template <class T>
struct Nested {
  T element;
};

template <class C, class T>
consteval bool check_combines() {
  if constexpr (!CombinerType<C>) {
    static_assert(false,
                  "A combiner has the types Input and Accumulator, and the const functions add(), "
                  "merge() and extract().");
    return false;
  } else {
    static_assert(std::same_as<typename C::Input, T>, "The combiner's Input is another type.");
    return std::same_as<typename C::Input, T>;
  }
}

}  // namespace detail

/// An element for each pane of each group and window. This is the fastest way to aggregate.
///
///     Combine<Over>{.group_by = &Ball::over,
///                   .combine = {{&Over::runs, agg::sum(&Ball::runs)}, {&Over::balls,
///                   agg::count()}}}
template <class Result = Row>
struct Combine {
  /// None to combine each window as a whole.
  Fields group_by{};
  std::vector<CombinedField> combine;

  PCollection<Result> expand(const AnyCollection& input) const {
    return PCollection<Row>(detail::add_combine(input.node(), group_by, combine)).as<Result>();
  }
};

/// From KV<K, Input> to a KV<K, result> for each pane of each key and window.
template <class C>
struct CombinePerKey {
  C combiner;

  template <class K, class V>
  auto expand(const PCollection<KV<K, V>>& input) const {
    if constexpr (detail::check_combines<C, V>()) {
      return PCollection<KV<K, detail::Extracted<C>>>(
          detail::add_combine(input.node(), "key", {{"value", agg::custom(combiner, "value")}}));
    } else {
      return detail::Refused{};
    }
  }
};

/// A result for each pane of each window that has elements.
template <class C>
struct CombineGlobally {
  C combiner;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_combines<C, T>()) {
      using Result = detail::Extracted<C>;
      const Field value = detail::kForm<T> == detail::Form::record ? "" : "element";
      const detail::Node combined =
          detail::add_combine(input.node(), {}, {{"element", agg::custom(combiner, value)}});
      if constexpr (detail::kForm<Result> == detail::Form::record) {
        return PCollection<Result>(detail::add_copy(
            combined, detail::type_of<detail::Nested<Result>>(), detail::type_of<Result>()));
      } else {
        return PCollection<Result>(combined);
      }
    } else {
      return detail::Refused{};
    }
  }
};

}  // namespace millrace
