#pragma once

#include <string_view>

#include "data/types.h"

namespace millrace {

/// Makes rows of JSON objects that a user wrote out: an array of them, or one after another. With
/// no schema, one is inferred from them all, and values that are not objects go into a field named
/// `element`. Throws PipelineError, naming the element, if one does not fit or has a field that the
/// schema lacks.
ColumnsPtr rows_from_json(std::string_view json, SchemaPtr schema = nullptr);

}  // namespace millrace
