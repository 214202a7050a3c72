#pragma once

#include <string>
#include <string_view>
#include <vector>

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
  /// The step that can emit a window's row again, replacing the last. Empty if there is none.
  std::string revised_by;
  /// The step that can emit a window in several parts, which add up.
  std::string split_by;
  /// The fields that tell a window's panes apart. A pipeline that has one wants every version.
  std::vector<std::string> pane_fields;
  /// Rows can also be withdrawn: see Pane::retracts.
  bool retracts = false;
  /// Since `revised_by`, a step may have made rows of one version that the next does not replace.
  bool loses_versions = false;

  /// To keep every row would be to count some events twice.
  bool is_revised() const { return retracts || (!revised_by.empty() && pane_fields.empty()); }
  /// Any field with "pane" in its name is taken for one too.
  bool is_pane_field(std::string_view name) const;
  bool reads_pane_field(std::string_view code) const;
  /// After a step that takes each pane as it comes, and whose own rows are final.
  void settle();

  Shape with_schema(SchemaPtr other) const {
    Shape shape = *this;
    shape.schema = std::move(other);
    return shape;
  }
};

}  // namespace millrace
