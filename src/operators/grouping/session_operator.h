#pragma once

#include <memory>

#include "operators/grouping/grouping.h"

namespace millrace {

/// For windows that merge: each key is an entry of state that holds its open sessions.
std::unique_ptr<Operator> make_session_operator(const std::shared_ptr<const GroupingPlan>& plan,
                                                const Tables& tables);

}  // namespace millrace
