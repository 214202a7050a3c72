#pragma once

#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

struct WindowingField {
  /// The field to add.
  std::string name;
  /// timestamp, window_start, window_end, window_string, window_type, pane_info, pane_index,
  /// pane_timing or complete.
  std::string info;
};

/// Adds fields that tell each row's window and pane. Before any grouping, a row of sliding windows
/// is emitted once for each of them.
Transform plan_windowing_info(const Shape& input, const std::vector<WindowingField>& fields);

}  // namespace millrace
