#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/transform.h"

namespace millrace {

class Combiner;

/// All but `collect`, `latest` and `custom` skip NULLs, as in SQL.
enum class CombineFn : std::uint8_t {
  count,
  sum,
  min,
  max,
  mean,
  any,
  all,
  count_distinct,
  approx_count_distinct,
  /// A list of `n` evenly spaced values, from the least to the greatest.
  approx_quantiles,
  /// Lists of the `n` greatest and the `n` least values, the most extreme first.
  top,
  bottom,
  /// The value with the greatest event time.
  latest,
  /// A list of every value.
  collect,
  /// A list of the items of every value, which is itself a list.
  concat,
  custom,
};

/// As a pipeline file spells it.
std::string_view name_of(CombineFn fn);

struct Aggregation {
  /// The field that it makes.
  std::string name;
  CombineFn fn = CombineFn::count;
  /// The field that it reads. Empty for the whole row, as a record.
  std::string value;
  int n = 0;
  /// For CombineFn::custom.
  std::shared_ptr<const Combiner> combiner;
};

struct CombineOptions {
  /// The step's name, for Shape::revised_by.
  std::string step;
  /// Empty to combine each window as a whole.
  std::vector<std::string> group_by;
  std::vector<Aggregation> aggregations;
};

/// A row for each pane of each key and window: the `group_by` fields, then the aggregations.
Transform plan_combine(const Shape& input, const CombineOptions& options);

}  // namespace millrace
