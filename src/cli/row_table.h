#pragma once

#include "cli/text_table.h"
#include "data/types.h"

namespace millrace {

// What a TextTable needs to show rows of data.

std::vector<TextTable::Column> columns_of(const arrow::Schema& schema);
std::vector<std::string> plain_cells(const arrow::RecordBatch& rows, std::int64_t row);

}  // namespace millrace
