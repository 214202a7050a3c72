#pragma once

#include "io/tables/table_options.h"
#include "yaml/catalogue.h"

namespace millrace {

// The options that sinks have in common.

Option disposition_option();
Option create_disposition_option();
Option key_option();
Option order_by_option();
/// For a sink whose target may refuse single rows.
Option rejected_rows_option();

WriteDisposition disposition_of(const Config& config);
/// Reads `table` and the options above.
TableOptions table_options_in(const Config& config);

}  // namespace millrace
