#include "cli/sql_command.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "cli/print.h"
#include "cli/text_table.h"
#include "data/json_text.h"
#include "formats/line_encoder.h"
#include "io/duckdb/query_warehouse.h"

namespace millrace {
namespace {

using Printer = std::function<void(const ColumnsPtr&)>;

std::vector<TextTable::Column> columns_of(const arrow::Schema& schema) {
  std::vector<TextTable::Column> columns;
  for (const auto& field : schema.fields()) {
    const Kind kind = kind_of(*field->type());
    columns.push_back(
        {field->name(), kind == Kind::integer || kind == Kind::real || kind == Kind::decimal});
  }
  return columns;
}

Printer table_printer() {
  return [table = std::optional<TextTable>()](const ColumnsPtr& rows) mutable {
    if (!table) table.emplace(columns_of(*rows->schema()));
    const arrow::ArrayVector& columns = rows->columns();
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      std::vector<std::string> cells;
      for (const ArrayPtr& column : columns) write_plain_value(*column, row, cells.emplace_back());
      table->add_row(std::move(cells));
    }
    print(table->take_lines());
  };
}

Printer line_printer(const Encoding& encoding) {
  return [encoding, encoder = std::optional<LineEncoder>()](const ColumnsPtr& rows) mutable {
    if (!encoder) print(encoder.emplace(encoding, *rows->schema()).header());
    print(encoder->encode({rows}));
  };
}

Exit query(const Arguments& arguments) {
  const std::string format = arguments.choice("--format", {"table", "csv", "spreadsheet", "json"});
  const Encoding encoding{.format = format == "json" ? OutputFormat::json : OutputFormat::csv,
                          .spreadsheet = format == "spreadsheet"};
  query_warehouse(arguments.text("DB"), arguments.text("QUERY"),
                  format == "table" ? table_printer() : line_printer(encoding));
  return Exit::done;
}

}  // namespace

Command sql_command() {
  return {
      "sql",
      "Query a warehouse, even while a job writes it",
      {{"DB", "", "A DuckDB file, or :memory: to query only other files",
        Parameter::Count::required},
       {"QUERY", "", "SQL in DuckDB's dialect", Parameter::Count::required},
       {"--format", "FORMAT", "table (default), csv, spreadsheet, or json for one object a line"}},
      query};
}

}  // namespace millrace
