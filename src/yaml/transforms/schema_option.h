#pragma once

#include "yaml/catalogue.h"

namespace millrace {

/// The `schema` of each step that reads records.
Option schema_option();

/// The contents of the file that the option names, if it names one.
std::optional<std::string> schema_file_in(const Config& schema);

/// Null if the option is absent.
SchemaPtr schema_in(const Config& schema);

}  // namespace millrace
