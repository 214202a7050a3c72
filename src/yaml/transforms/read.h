#pragma once

#include <vector>

#include "formats/read_options.h"
#include "yaml/catalogue.h"

namespace millrace {

/// The readers' options that bear on a lookup table's file, and what they come to.
std::vector<Option> table_file_options();
ReadOptions table_file_options_in(const Config& config);

}  // namespace millrace
