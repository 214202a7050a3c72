#pragma once

#include <cstdint>
#include <span>

#include "data/batch.h"

namespace millrace::sql {

/// The reverse of take(): a column of `length` values, with those of `packed` at `rows`, which
/// ascend, and NULL elsewhere. Strings and the items of lists are not copied.
ArrayPtr spread(const ArrayPtr& packed, std::span<const RowId> rows, std::int64_t length);

}  // namespace millrace::sql
