#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/source.h"

namespace millrace {

/// Makes rows of JSON objects that a user wrote out: an array of them, or one after another. With
/// no schema, one is inferred from them all, and values that are not objects go into a field named
/// `element`. Throws PipelineError, naming the element, if one does not fit or has a field that the
/// schema lacks.
ColumnsPtr rows_from_json(std::string_view json, SchemaPtr schema = nullptr,
                          bool infer_times = true);

/// Each of the objects, of any size, becomes a row or a failure. A field that the schema lacks is a
/// failure. The result has no origin.
Decoded decode_json_objects(std::vector<std::string> objects, SchemaPtr schema,
                            bool schema_is_inferred = false);

}  // namespace millrace
