#pragma once

#include <string>

#include "data/types.h"
#include "millrace/windowing.h"

namespace millrace {

/// What is known before the run about the rows that leave a step.
struct Shape {
  SchemaPtr schema;
  Windowing windowing;
  bool bounded = true;
  bool has_event_time = false;
  /// A source upstream has a watermark that its own records can fall behind.
  bool can_be_late = false;
  /// A grouping step has given the rows their windows and panes.
  bool grouped = false;
  /// The step that can emit a window's row again, replacing the last. Empty if there is none, or
  /// if the pipeline has exposed the pane and so wants every version.
  std::string revised_by;
  /// Rows can also be withdrawn: see Pane::retracts.
  bool retracts = false;

  Shape with_schema(SchemaPtr other) const {
    Shape shape = *this;
    shape.schema = std::move(other);
    return shape;
  }
};

}  // namespace millrace
