#pragma once

#include <memory>

#include "operators/grouping/combiner.h"

namespace millrace {

enum class End : std::uint8_t { least, greatest };

/// One value, of any type.
std::shared_ptr<const Combiner> make_extreme(const TypePtr& type, End end);
/// A list of up to `count` values, the most extreme first.
std::shared_ptr<const Combiner> make_extremes(const TypePtr& type, End end, int count);
/// A list of `count` values at even ranks. Exact below 1,024 values.
std::shared_ptr<const Combiner> make_approx_quantiles(const TypePtr& type, int count);
/// Of values with the same event time, the one that came later.
std::shared_ptr<const Combiner> make_latest(const TypePtr& type);

}  // namespace millrace
