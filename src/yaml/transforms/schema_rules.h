#pragma once

#include <vector>

#include "operators/rows/validate.h"
#include "yaml/config.h"

namespace millrace {

/// The SQL checks that a JSON Schema asks of rows. As in Beam, a NULL field counts as a missing
/// one. Refuses a schema that no row could meet, and any keyword that it does not know.
std::vector<ValidationRule> rules_of_json_schema(const Config& schema, const arrow::Schema& rows);

}  // namespace millrace
