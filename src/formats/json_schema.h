#pragma once

#include <string_view>

#include "data/types.h"

namespace millrace {

// What the three forms of a schema share. Everything here throws PipelineError.

/// The fields of a JSON Schema or of a BigQuery schema file.
arrow::FieldVector fields_from_json(std::string_view text);

TypePtr decimal_type(int precision, int scale);
void check_schema_depth(int depth);

}  // namespace millrace
