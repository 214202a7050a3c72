#pragma once

#include <string_view>
#include <vector>

#include "data/types.h"

namespace millrace {

/// The way to a field, or with dots to one inside records: "player.country". Throws a
/// PipelineError with a "did you mean" if there is none.
std::vector<int> field_path(const arrow::Schema& schema, std::string_view name);

}  // namespace millrace
