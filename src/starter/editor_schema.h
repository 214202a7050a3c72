#pragma once

#include <string>

#include "yaml/catalogue.h"

namespace millrace {

/// A JSON Schema (draft 7) of pipeline files that use these steps. It takes every file that the
/// loader takes, and refuses those that break a step's options.
std::string editor_schema(const Catalogue& catalogue);

}  // namespace millrace
