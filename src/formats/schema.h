#pragma once

#include <string_view>

#include "data/types.h"

namespace millrace {

/// Reads a schema in any of three forms. A required field comes back as one that is not nullable.
///
///   JSON Schema      {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
///   a BigQuery file  [{"name": "id", "type": "INT64", "mode": "REQUIRED"}]
///   the short form   id:INT64 NOT NULL, tags:ARRAY<STRING>, geo:STRUCT<lat FLOAT64>
///
/// Throws PipelineError.
SchemaPtr parse_schema(std::string_view text);

/// One type of the short form, as type_name() spells it. Throws PipelineError.
TypePtr parse_type(std::string_view text);

}  // namespace millrace
