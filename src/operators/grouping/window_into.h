#pragma once

#include "graph/transform.h"

namespace millrace {

/// Sets the windowing of the grouping steps that follow.
Transform plan_window_into(const Shape& input, const Windowing& windowing);

}  // namespace millrace
