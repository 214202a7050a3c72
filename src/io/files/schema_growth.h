#pragma once

#include <string>
#include <string_view>

#include "data/types.h"

namespace millrace {

/// For a stream that resumes with a schema inferred anew. `before` describes the one that it had.
/// Throws PipelineError unless the new one only adds fields.
void check_schema_growth(const std::string& path, std::string_view before,
                         const arrow::Schema& now);

}  // namespace millrace
