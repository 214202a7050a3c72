#pragma once

#include "yaml/catalogue.h"

namespace millrace {

/// The `schema` of each step that reads records.
Option schema_option();

/// Null if the option is absent.
SchemaPtr schema_in(const Config& schema);

}  // namespace millrace
