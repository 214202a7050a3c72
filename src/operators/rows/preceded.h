#pragma once

#include "graph/transform.h"

namespace millrace {

/// One step that does `first` and then `second`, which was planned against its output. `first` has
/// one input and one output, keeps no state, and passes on or rejects every row.
Transform preceded_by(const Transform& first, Transform second);

}  // namespace millrace
