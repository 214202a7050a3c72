#include "io/postgres/letter_table.h"

#include "formats/json_rows.h"
#include "io/postgres/connection.h"

namespace millrace::postgres {
namespace {

/// Where a row is, for as long as a transaction has the table in use.
constexpr const char* kRowPlace = "tableoid::text || ctid::text";

using OnPlacedLetters = std::function<void(const ColumnsPtr&, const Connection::Answer& places)>;

/// Begins a transaction. Returns false if there is no such table.
bool scan_letters(Connection& connection, const TableName& table, const OnPlacedLetters& take) {
  connection.run("BEGIN");
  if (connection.value("SELECT to_regclass($1)", {table.sql()}).empty()) return false;
  connection.run("SET LOCAL timezone = 'UTC'");
  connection.run(message(
      "DECLARE letters CURSOR FOR SELECT {}, json_build_object('step', step, 'kind', kind, "
      "'reason', reason, 'raw', translate(encode(raw, 'base64'), E'\\n', ''), 'element', "
      "element::text, 'source', source, 'position', position, 'failed_at', failed_at) FROM {} "
      "ORDER BY failed_at, source, position",
      kRowPlace, table.sql()));
  for (Connection::Answer rows; !(rows = connection.run("FETCH 2000 FROM letters")).empty();) {
    std::vector<std::string> objects;
    for (auto& row : rows) objects.push_back(std::move(row[1]));
    const Decoded decoded = decode_json_objects(std::move(objects), dead_letter_schema());
    if (!decoded.failures.empty()) {
      throw JobError(message("the table {} holds something that is no dead letter: {}.",
                             table.sql(), decoded.failures.front().reason));
    }
    take(decoded.columns, rows);
  }
  return true;
}

}  // namespace

void read_letter_table(const Address& address, const TableName& table,
                       const LetterStore::OnLetters& on_letters) {
  Connection connection(address, /*has_worked=*/false);
  scan_letters(connection, table,
               [&](const ColumnsPtr& letters, const Connection::Answer&) { on_letters(letters); });
}

void remove_from_letter_table(const Address& address, const TableName& table,
                              std::span<const LetterId> ids) {
  Connection connection(address, /*has_worked=*/!ids.empty());
  std::vector<std::string> places;
  const bool exists = scan_letters(connection, table,
                                   [&](const ColumnsPtr& letters, const Connection::Answer& rows) {
                                     for (const RowId row : letters_among(*letters, ids))
                                       places.push_back(rows[row][0]);
                                   });
  if (!exists) return;
  connection.run(message("DELETE FROM {} WHERE {} IN (SELECT unnest(string_to_array($1, ' ')))",
                         table.sql(), kRowPlace),
                 {join(places, " ")});
  connection.run("COMMIT");
}

}  // namespace millrace::postgres
