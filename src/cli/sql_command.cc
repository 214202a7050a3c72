#include "cli/sql_command.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "cli/print.h"
#include "cli/row_table.h"
#include "formats/line_encoder.h"
#include "io/duckdb/query_warehouse.h"

namespace millrace {
namespace {

using Printer = std::function<void(const ColumnsPtr&)>;

Printer table_printer() {
  return [table = std::optional<TextTable>()](const ColumnsPtr& rows) mutable {
    if (!table) table.emplace(columns_of(*rows->schema()));
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      table->add_row(plain_cells(*rows, row));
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
  const std::string format = arguments.choice("--format");
  const Encoding encoding{.format = format == "json" ? OutputFormat::json : OutputFormat::csv,
                          .spreadsheet = format == "spreadsheet"};
  query_warehouse(arguments.text("DB"), arguments.text("QUERY"),
                  format == "table" ? table_printer() : line_printer(encoding));
  return Exit::done;
}

}  // namespace

Command sql_command() {
  return {"sql",
          "Query a warehouse, even while a job writes it",
          {{"DB", "", "A DuckDB file, or :memory: to query only other files",
            Parameter::Count::required},
           {"QUERY", "", "SQL in DuckDB's dialect", Parameter::Count::required},
           with_choices({"--format", "FORMAT",
                         "table (default), csv, spreadsheet, or json for one object a line"},
                        {"table", "csv", "spreadsheet", "json"})},
          query};
}

}  // namespace millrace
