#pragma once

#include <span>

#include "data/batch.h"

namespace millrace {

/// Those of `rows` at which every one of the boolean columns is true. NULL is not true.
Rows rows_where(std::span<const ArrayPtr> conditions, std::span<const RowId> rows);

}  // namespace millrace
