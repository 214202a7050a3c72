#include "io/postgres/own_input.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace millrace::postgres {
namespace {

struct Announced {
  std::mutex mutex;
  /// By server, then input.
  std::map<std::pair<std::string, std::string>, std::string> queries;
};

Announced& announced() {
  static Announced all;
  return all;
}

/// Empty if the input is not from this server.
std::string announced_query(const Address& address, const Input& input) {
  const std::scoped_lock lock(announced().mutex);
  const auto found = announced().queries.find({address.label, input.name});
  return found == announced().queries.end() ? "" : found->second;
}

// To parse a query, the server locks every table that it would read.
bool locks_table(const std::string& query, const TableName& table, Connection& connection) {
  bool locked = false;
  connection.run("BEGIN");
  try {
    connection.describe(query);
    locked = connection.value(
                 "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND "
                 "relation = to_regclass($1)",
                 {table.sql()}) != "0";
  } catch (const StatementError&) {
    // The sink's user cannot see what the source's reads.
    locked = false;
  }
  connection.run("ROLLBACK");
  return locked;
}

}  // namespace

void announce(const Reading& reading) {
  const std::scoped_lock lock(announced().mutex);
  announced().queries[{reading.address.label, reading.label}] = reading.query;
}

bool reads_table(std::span<const Input> inputs, const TableName& table, const Address& address,
                 Connection& connection) {
  return std::ranges::any_of(inputs, [&](const Input& input) {
    const std::string query = announced_query(address, input);
    return !query.empty() && locks_table(query, table, connection);
  });
}

}  // namespace millrace::postgres
