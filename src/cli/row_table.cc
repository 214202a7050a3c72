#include "cli/row_table.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "data/json_text.h"

namespace millrace {

std::vector<TextTable::Column> columns_of(const arrow::Schema& schema) {
  std::vector<TextTable::Column> columns;
  for (const auto& field : schema.fields()) {
    const Kind kind = kind_of(*field->type());
    columns.push_back(
        {field->name(), kind == Kind::integer || kind == Kind::real || kind == Kind::decimal});
  }
  return columns;
}

std::vector<std::string> plain_cells(const arrow::RecordBatch& rows, std::int64_t row) {
  std::vector<std::string> cells;
  for (const ArrayPtr& column : rows.columns())
    write_plain_value(*column, row, cells.emplace_back());
  return cells;
}

}  // namespace millrace
