#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/types.h"

namespace millrace {

/// Beam's generic language has fields, numbers, "text", and one comparison of two of these. Returns
/// the SQL that means the same, or nothing if `expression` is not in that language.
///
/// With `may_be_sql`, a field's name in double quotes is that field, as SQL has it.
std::optional<std::string> generic_as_sql(std::string_view expression, const arrow::Schema& input,
                                          bool may_be_sql);

}  // namespace millrace
