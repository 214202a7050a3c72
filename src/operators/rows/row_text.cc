#include "operators/rows/row_text.h"

#include <span>

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "data/field_path.h"
#include "data/json_text.h"

namespace millrace {
namespace {

void write_field(const arrow::Array& column, std::span<const int> path, RowId row,
                 std::string& out) {
  if (path.empty() || column.IsNull(row)) {
    write_plain_value(column, row, out);
    return;
  }
  const auto& record = static_cast<const arrow::StructArray&>(column);
  write_field(*record.field(path.front()), path.subspan(1), row, out);
}

}  // namespace

RowText::RowText(std::string_view pattern, const arrow::Schema& schema) {
  while (true) {
    const std::size_t open = pattern.find('{');
    const std::size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) break;
    blanks_.push_back({std::string(pattern.substr(0, open)),
                       field_path(schema, pattern.substr(open + 1, close - open - 1))});
    pattern.remove_prefix(close + 1);
  }
  ending_ = pattern;
}

std::string RowText::fill(const arrow::RecordBatch& columns, RowId row) const {
  std::string text;
  for (const auto& [text_before, path] : blanks_) {
    text += text_before;
    write_field(*columns.column(path.front()), std::span(path).subspan(1), row, text);
  }
  return text + ending_;
}

}  // namespace millrace
