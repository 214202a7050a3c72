#include "io/duckdb/letter_table.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "base/units.h"
#include "data/dead_letters.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/duckdb/query_warehouse.h"
#include "io/duckdb/session.h"
#include "io/tables/merge.h"

namespace millrace {
namespace {

std::string letter_columns() { return for_each_name(dead_letter_schema()->field_names(), "#"); }

/// The table as SQL names it. Empty if there is none.
std::string find_letter_table(const std::string& path, const TableName& table) {
  std::string found;
  if (!local_disk().exists(path)) return found;
  const std::string query = message(
      "SELECT database_name FROM duckdb_tables() WHERE lower(schema_name) = lower({}) AND "
      "lower(table_name) = lower({})",
      sql::quote_text(table.schema), sql::quote_text(table.name));
  query_warehouse(path, query, [&](const ColumnsPtr& rows) {
    if (rows->num_rows() > 0) found = table.sql(must(rows->column(0)->GetScalar(0))->ToString());
  });
  return found;
}

}  // namespace

void read_letter_table(const std::string& path, const TableName& table,
                       const LetterStore::OnLetters& on_letters) {
  const std::string name = find_letter_table(path, table);
  if (name.empty()) return;
  query_warehouse(
      path,
      message("SELECT {} FROM {} ORDER BY failed_at, source, position", letter_columns(), name),
      on_letters);
}

void remove_from_letter_table(const std::string& path, const TableName& table,
                              std::span<const LetterId> ids) {
  constexpr std::size_t kRowsPerStatement = 8192;
  if (ids.empty() || !local_disk().exists(path)) return;
  Session session(path, {.memory = 256 * kMiB});
  if (!session.books().exists(table)) return;
  const std::string name = session.books().sql(table);
  sql::Connection& connection = session.connection();

  connection.run("BEGIN");
  std::vector<std::vector<std::string>> places(1);
  {
    sql::Statement all =
        connection.prepare(message("SELECT rowid, {} FROM {}", letter_columns(), name));
    sql::Result result = all.stream();
    while (const ColumnsPtr rows = result.next()) {
      const arrow::Int64Array row_ids(rows->column_data(0));
      for (const RowId row : letters_among(*must(rows->RemoveColumn(0)), ids)) {
        if (places.back().size() == kRowsPerStatement) places.emplace_back();
        places.back().push_back(std::to_string(row_ids.Value(row)));
      }
    }
  }
  for (const std::vector<std::string>& some : places) {
    connection.run(message("DELETE FROM {} WHERE rowid IN (SELECT unnest('[{}]'::BIGINT[]))", name,
                           join(some)));
  }
  connection.run("COMMIT");
}

}  // namespace millrace
