#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "graph/source.h"
#include "io/postgres/types.h"

namespace millrace::postgres {

/// Turns `count` rows of a binary COPY into rows of `declared`, whose fields travel as `types`. A
/// row with a value that its field cannot hold is a failure.
Decoded decode_copy_rows(std::string_view bytes, std::int64_t count, const arrow::Schema& declared,
                         std::span<const WireType> types);

}  // namespace millrace::postgres
