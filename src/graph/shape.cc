#include "graph/shape.h"

#include <algorithm>

#include "base/text.h"

namespace millrace {

bool Shape::is_pane_field(std::string_view name) const {
  return std::ranges::contains(pane_fields, name) || to_lower(name).contains("pane");
}

bool Shape::reads_pane_field(std::string_view code) const {
  return std::ranges::any_of(pane_fields, [lower = to_lower(code)](const std::string& field) {
    return lower.contains(to_lower(field));
  });
}

void Shape::settle() {
  revised_by.clear();
  split_by.clear();
  pane_fields.clear();
  loses_versions = false;
}

}  // namespace millrace
