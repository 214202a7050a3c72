#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "host/local_socket.h"
#include "sql/database.h"

namespace millrace {

using OnRows = std::function<void(const ColumnsPtr&)>;

/// The one name of a file that may not exist yet, however the user spelled it.
std::string real_path(const std::string& path);

/// Runs each of the statements, and streams the result of the last. `vet` sees each one first.
void run_statements(sql::Connection& connection, const std::string& statements,
                    const std::function<void(const sql::Statement&)>& vet, const OnRows& on_rows);

/// As spool_answer(), for rows.
void spool_rows(const std::function<void(const OnRows&)>& produce, const OnRows& on_rows);

/// Whether DuckDB refused a statement because it would write.
bool needs_to_write(const sql::Error& error);

/// Answers other processes' queries on a warehouse that this one has locked.
class QueryService {
 public:
  /// `warehouse` is a real_path(). Throws JobError if it cannot listen beside it.
  QueryService(const std::string& warehouse, std::shared_ptr<sql::Database> database);
  /// Sends away the clients that have had no rows yet, which can then open the file themselves.
  ~QueryService();

  bool busy() const;

  /// Returns false, having called nothing, if no job holds the warehouse.
  static bool ask(const std::string& warehouse, const std::string& query, const OnRows& on_rows);

 private:
  void answer(std::string_view query, const AnswerSink& send);

  std::shared_ptr<sql::Database> database_;
  mutable std::mutex mutex_;
  bool closing_ = false;
  /// The queries that have yet to give a row.
  std::set<const sql::Connection*> working_;
  LocalServer server_;
};

}  // namespace millrace
