#pragma once

#include <memory>

#include "operators/grouping/grouping.h"

namespace millrace {

/// The parallel operator of every grouping step. It sets late rows aside, and gives the rest their
/// keys and, unless windows overlap, their windows.
///
/// If a batch has few groups, it sends one row of each instead, with one more column: the encoded
/// Group of all that group's rows.
std::unique_ptr<Operator> make_row_router(std::shared_ptr<const GroupingPlan> plan);

}  // namespace millrace
