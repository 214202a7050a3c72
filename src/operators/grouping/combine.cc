#include "operators/grouping/combine.h"

#include <array>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "operators/grouping/distinct_combiners.h"
#include "operators/grouping/grouping.h"
#include "operators/grouping/ordered_combiners.h"

namespace millrace {
namespace {

constexpr int kMostValues = 100'000;

constexpr auto kFunctionNames = std::to_array<std::string_view>(
    {"count", "sum", "min", "max", "mean", "any", "all", "count_distinct", "approx_count_distinct",
     "approx_quantiles", "top", "bottom", "latest", "collect", "concat", "custom"});

int checked_n(const Aggregation& aggregation, int least) {
  if (aggregation.n >= least && aggregation.n <= kMostValues) return aggregation.n;
  throw PipelineError(
      message("`{}` needs an `n` from {} to {}, as in `fn: {}`.", aggregation.name, least,
              format_count(kMostValues),
              "{type: " + std::string(name_of(aggregation.fn)) + ", config: {n: 5}}"),
      aggregation.name);
}

std::shared_ptr<const Combiner> make_combiner(const Aggregation& aggregation, const TypePtr& type) {
  switch (aggregation.fn) {
    case CombineFn::min: return make_extreme(type, End::least);
    case CombineFn::max: return make_extreme(type, End::greatest);
    case CombineFn::count_distinct: return make_count_distinct();
    case CombineFn::approx_count_distinct: return make_approx_count_distinct();
    case CombineFn::approx_quantiles: return make_approx_quantiles(type, checked_n(aggregation, 2));
    case CombineFn::top: return make_extremes(type, End::greatest, checked_n(aggregation, 1));
    case CombineFn::bottom: return make_extremes(type, End::least, checked_n(aggregation, 1));
    case CombineFn::latest: return make_latest(type);
    case CombineFn::collect: return nullptr;
    case CombineFn::concat:
      if (kind_of(*type) == Kind::list) return nullptr;
      throw PipelineError(message("`concat` takes lists, but `{}` is {}. Use `collect`.",
                                  aggregation.value, type_name(*type)),
                          aggregation.value);
    case CombineFn::custom:
      if (aggregation.combiner) return aggregation.combiner;
      throw PipelineError(message("`{}` has no combiner.", aggregation.name), aggregation.name);
    default:
      const bool logical = aggregation.fn == CombineFn::any || aggregation.fn == CombineFn::all;
      throw PipelineError(
          message("`{}` takes {}, but {} is {}. Cast it with MapToFields first.",
                  name_of(aggregation.fn), logical ? "a BOOL" : "a number or a BOOL",
                  aggregation.value.empty() ? "the whole row" : message("`{}`", aggregation.value),
                  type_name(*type)),
          aggregation.value);
  }
}

Aggregate plan_aggregate(const arrow::Schema& schema, const Aggregation& aggregation) {
  Aggregate aggregate{.name = aggregation.name, .function = std::string(name_of(aggregation.fn))};
  aggregate.concatenates = aggregation.fn == CombineFn::concat;
  if (aggregation.n != 0) aggregate.function += message(" {}", aggregation.n);
  aggregate.read(schema, aggregation.value);
  // Counting rows reads no field, so its state outlives a change to them.
  if (aggregation.fn == CombineFn::count && aggregate.as_record) aggregate.columns.clear();
  const TypePtr type = aggregate.value_type(schema);
  aggregate.flat = make_flat_combiner(aggregation.fn, type);
  if (!aggregate.flat) aggregate.combiner = make_combiner(aggregation, type);
  return aggregate;
}

}  // namespace

std::string_view name_of(CombineFn fn) { return kFunctionNames[std::to_underlying(fn)]; }

Transform plan_combine(const Shape& input, const CombineOptions& options) {
  if (options.group_by.empty() && options.aggregations.empty()) {
    throw PipelineError("there is nothing to group by and nothing to combine.", "combine");
  }
  Grouping grouping{.step = options.step,
                    .inputs = {{input, field_indices(*input.schema, options.group_by)}}};
  for (const Aggregation& aggregation : options.aggregations) {
    grouping.aggregates.push_back(plan_aggregate(*input.schema, aggregation));
  }
  return plan_grouping(std::move(grouping));
}

}  // namespace millrace
