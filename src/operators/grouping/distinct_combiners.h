#pragma once

#include <memory>

#include "operators/grouping/combiner.h"

namespace millrace {

/// Exact, so it keeps every distinct value.
std::shared_ptr<const Combiner> make_count_distinct();

/// HyperLogLog in at most 16 KiB, with a standard error of 0.8%. Exact up to 2,048 values.
std::shared_ptr<const Combiner> make_approx_count_distinct();

}  // namespace millrace
