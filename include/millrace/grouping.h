#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/pipeline.h"
#include "millrace/windowing.h"

namespace millrace {

enum class JoinType : std::uint8_t { inner, left, right, full };

/// A field to add, and what it tells: "timestamp", "window_start", "window_end", "pane_index",
/// "pane_timing" or "complete".
struct WindowField {
  Field name;
  std::string info;
};

namespace detail {

Node add_window_into(Node input, const Windowing& windowing);
Node add_windowing_info(Node input, const std::vector<WindowField>& fields);
/// Takes KVs, and gives `key` and then a list by each of `names`.
Node add_group_by_key(const std::vector<Node>& inputs, const std::vector<std::string>& names);
Node add_join(Node left, Node right, const Fields& on, const Fields& right_on, JoinType type);

}  // namespace detail

/// Sets the windows and the trigger of the grouping steps that follow.
struct WindowInto {
  Windowing windowing;

  template <class T>
  PCollection<T> expand(const PCollection<T>& input) const {
    return PCollection<T>(detail::add_window_into(input.node(), windowing));
  }
};

/// Adds fields that tell each element's window and pane.
template <class Result = Row>
struct ExtractWindowingInfo {
  std::vector<WindowField> fields;

  PCollection<Result> expand(const AnyCollection& input) const {
    return PCollection<Row>(detail::add_windowing_info(input.node(), fields)).as<Result>();
  }
};

/// From KV<K, V> to a KV<K, std::vector<V>> for each pane of each key and window.
struct GroupByKey {
  template <class K, class V>
  PCollection<KV<K, std::vector<V>>> expand(const PCollection<KV<K, V>>& input) const {
    return PCollection<KV<K, std::vector<V>>>(detail::add_group_by_key({input.node()}, {"value"}));
  }
};

/// Groups several collections of KVs. `Result` has a field named `key`, and then a std::vector for
/// the values of the input and of each of the others.
template <class Result>
class CoGroupByKey {
 public:
  template <class... K, class... V>
  explicit CoGroupByKey(const PCollection<KV<K, V>>&... others) : others_{others.node()...} {
    static_assert(boost::pfr::tuple_size_v<Result> == sizeof...(V) + 2,
                  "The result needs a field for the key, and one for each collection.");
  }

  template <class K, class V>
  PCollection<Result> expand(const PCollection<KV<K, V>>& input) const {
    std::vector<detail::Node> inputs = others_;
    inputs.insert(inputs.begin(), input.node());
    constexpr auto kNames = boost::pfr::names_as_array<Result>();
    const detail::Node groups =
        detail::add_group_by_key(inputs, {kNames.begin() + 1, kNames.end()});
    return PCollection<Row>(groups).as<Result>();
  }

 private:
  std::vector<detail::Node> others_;
};

/// Joins the elements that share a key and a window, giving the fields of both. In an outer join
/// those of the missing side are NULL, so `Result` holds them as std::optional.
template <class Result = Row>
struct Join {
  AnyCollection right;
  Fields on;
  /// The key's fields on the right, if they have other names there.
  Fields right_on{};
  JoinType type = JoinType::inner;

  PCollection<Result> expand(const AnyCollection& left) const {
    return PCollection<Row>(detail::add_join(left.node(), right.node(), on, right_on, type))
        .as<Result>();
  }
};

}  // namespace millrace
