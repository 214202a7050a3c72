#pragma once

#include <span>

#include "graph/operator.h"

namespace millrace {

/// Makes dead letters of rows with a NULL in any of `columns`, since nothing tells whether two of
/// those are the same event. Returns the rest.
Batch identifiable(Batch batch, std::span<const int> columns, Output& out);

}  // namespace millrace
