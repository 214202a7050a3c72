#pragma once

#include <vector>

#include "formats/read_options.h"
#include "yaml/catalogue.h"

namespace millrace {

/// The options that say how fields and values are read, wherever the records come from.
std::vector<Option> value_options();
/// Reads those, `schema` and the options of CSV, as far as the step has them.
ReadOptions read_options_in(const Config& config, RecordFormat format);

/// The readers' options that bear on a lookup table's file.
std::vector<Option> table_file_options();

/// An option such as `delimiter`. `\t` is a tab.
std::optional<char> character_in(const Config& option);

}  // namespace millrace
