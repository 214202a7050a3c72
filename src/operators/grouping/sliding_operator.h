#pragma once

#include "operators/grouping/window_operator.h"

namespace millrace {

/// For windows that overlap. Where the plan allows, a row is added once, to its slice, and a pane
/// is made from the slices that its window covers.
std::unique_ptr<Operator> make_sliding_operator(const std::shared_ptr<const GroupingPlan>& plan,
                                                const Tables& tables);

}  // namespace millrace
