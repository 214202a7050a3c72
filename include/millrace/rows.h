#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/pipeline.h"
#include "millrace/side_input.h"

// Steps that work on fields and need no code of yours. One that changes the fields gives Rows, or
// the struct named as its `Result`.

namespace millrace {

/// Another input of a Sql step, and the name of its table.
struct SqlTable {
  std::string name;
  AnyCollection rows;
};

namespace detail {

Node add_flatten(const std::vector<Node>& inputs);
Node add_deduplicate(Node input, const Fields& key, std::optional<Duration> within);
Node add_assign_timestamps(Node input, const Field& time);
Node add_explode(Node input, const Field& list);
Node add_lookup_join(Node input, const TableSource& table, const Fields& on, bool keep_unmatched);
Node add_sql(Node input, const std::string& query, const std::vector<SqlTable>& others);
/// A source if there is no input.
Node add_yaml_step(Builder& builder, std::optional<Node> input, const std::string& type,
                   const std::string& config, bool is_sink);

}  // namespace detail

/// Merges the input with other collections of the same type and windowing.
template <class T>
class Flatten {
 public:
  template <std::same_as<PCollection<T>>... More>
  explicit Flatten(const PCollection<T>& other, const More&... more)
      : others_{other.node(), more.node()...} {}

  PCollection<T> expand(const PCollection<T>& input) const {
    std::vector<detail::Node> inputs = others_;
    inputs.insert(inputs.begin(), input.node());
    return PCollection<T>(detail::add_flatten(inputs));
  }

 private:
  std::vector<detail::Node> others_;
};

/// Keeps the first element of each key, whatever its window.
struct Deduplicate {
  Fields key;
  /// How long a key is remembered, in event time. Without it, for good.
  std::optional<Duration> within{};

  template <class T>
  PCollection<T> expand(const PCollection<T>& input) const {
    return PCollection<T>(detail::add_deduplicate(input.node(), key, within));
  }
};

/// Takes each element's event time from a field: a Timestamp, a Date, or seconds since 1970.
struct AssignTimestamps {
  Field time;

  template <class T>
  PCollection<T> expand(const PCollection<T>& input) const {
    return PCollection<T>(detail::add_assign_timestamps(input.node(), time));
  }
};

/// An element for each item of a list, with the item in the list's place.
template <class Result = Row>
struct Explode {
  Field list;

  PCollection<Result> expand(const AnyCollection& input) const {
    return PCollection<Row>(detail::add_explode(input.node(), list)).as<Result>();
  }
};

/// Adds the columns of the table's row that has the same values in the fields `on`.
template <class Result = Row>
struct JoinTable {
  TableSource table;
  Fields on;
  /// Whether an element with no match goes on with NULLs, rather than being filtered out.
  bool keep_unmatched = true;

  PCollection<Result> expand(const AnyCollection& input) const {
    return PCollection<Row>(detail::add_lookup_join(input.node(), table, on, keep_unmatched))
        .as<Result>();
  }
};

/// A SELECT in DuckDB's SQL over each window's elements. The input is the table PCOLLECTION.
template <class Result = Row>
struct Sql {
  std::string query;
  std::vector<SqlTable> others{};

  PCollection<Result> expand(const AnyCollection& input) const {
    return PCollection<Row>(detail::add_sql(input.node(), query, others)).as<Result>();
  }
};

/// Any source or transform that a pipeline file can use, with all of its options. With a `Result`
/// of void, any sink.
template <class Result = Row>
struct YamlStep {
  std::string type;
  /// As YAML.
  std::string config = "{}";

  auto begin(const Pipeline& pipeline) const { return add(pipeline.builder(), std::nullopt); }
  auto expand(const AnyCollection& input) const { return add(input.builder(), input.node()); }

 private:
  auto add(detail::Builder& builder, std::optional<detail::Node> input) const {
    const PCollection<Row> rows(
        detail::add_yaml_step(builder, input, type, config, std::is_void_v<Result>));
    if constexpr (!std::is_void_v<Result>) return rows.as<Result>();
  }
};

}  // namespace millrace
