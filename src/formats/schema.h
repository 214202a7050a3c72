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
///
/// Two more can be declared, which say how a value is read. JSON is any value, kept as its text.
/// TIMESTAMP_SECONDS, _MILLIS, _MICROS and _NANOS are counts since 1970, and come back as Arrow
/// timestamps of that unit with no zone.
TypePtr parse_type(std::string_view text);

/// The type of the column that holds values declared or stored as `type`: one of Kind's, with every
/// field nullable. Null if there is none.
TypePtr widened(const TypePtr& type);
/// Throws PipelineError if a field has no such type.
SchemaPtr widened(const arrow::Schema& schema);

/// How many fields a schema may have, nested ones included.
inline constexpr int kMaxFields = 10'000;
/// A list and its item count as one.
std::int64_t count_fields(const arrow::FieldVector& fields);

}  // namespace millrace
