#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/postgres/types.h"
#include "io/tables/outbox.h"

namespace millrace::postgres {

/// Appends `rows` as those of a binary COPY, with one column for each of `types`. Given
/// `next_place`, it adds a last column that numbers them.
///
/// A row with a number too large for its type cannot be sent, and goes to `refused` instead.
void encode_copy_rows(const HeldRows& held, std::span<const RowId> rows,
                      std::span<const WireType> types, std::int64_t* next_place, std::string& out,
                      std::vector<RefusedRow>& refused);

}  // namespace millrace::postgres
