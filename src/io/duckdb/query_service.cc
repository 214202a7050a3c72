#include "io/duckdb/query_service.h"

#include <filesystem>
#include <thread>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "host/answer_spool.h"
#include "host/status.h"

namespace millrace {
namespace {

constexpr const char* kOnlyReads =
    "a running job holds this warehouse, and answers only queries that read its tables. Wait until "
    "the job has ended or is idle.";

std::string socket_of(const std::string& warehouse) { return warehouse + ".sock"; }

/// Each piece of an answer is an Arrow IPC stream of one batch.
std::shared_ptr<arrow::Buffer> to_piece(const arrow::RecordBatch& rows) {
  const auto out = must(arrow::io::BufferOutputStream::Create());
  const auto writer = must(arrow::ipc::MakeStreamWriter(out, rows.schema()));
  must(writer->WriteRecordBatch(rows));
  must(writer->Close());
  return must(out->Finish());
}

ColumnsPtr from_piece(std::string_view piece) {
  const auto in =
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::string(piece)));
  return must(must(arrow::ipc::RecordBatchStreamReader::Open(in))->Next());
}

/// A read-only transaction stops any change to a table, but not a SET or a COMMIT. PIVOT creates a
/// temporary type.
void require_read(const sql::Statement& statement) {
  const duckdb_statement_type type = duckdb_prepared_statement_type(statement.handle());
  if (type != DUCKDB_STATEMENT_TYPE_SELECT && type != DUCKDB_STATEMENT_TYPE_EXPLAIN &&
      type != DUCKDB_STATEMENT_TYPE_CREATE) {
    throw PipelineError(kOnlyReads);
  }
}

}  // namespace

std::string real_path(const std::string& path) {
  std::error_code error;
  std::string real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  if (error) throw JobError("cannot look for " + path + ": " + error.message() + ".");
  return real;
}

void run_statements(sql::Connection& connection, const std::string& statements,
                    const std::function<void(const sql::Statement&)>& vet, const OnRows& on_rows) {
  duckdb_extracted_statements extracted = nullptr;
  const idx_t count =
      duckdb_extract_statements(connection.handle(), statements.c_str(), &extracted);
  const sql::Owned<duckdb_extracted_statements, duckdb_destroy_extracted> owned(extracted);
  if (count == 0) {
    const char* error = duckdb_extract_statements_error(extracted);
    throw sql::Error(error != nullptr && *error != '\0' ? error : "the query is empty.");
  }
  for (idx_t i = 0; i < count; ++i) {
    duckdb_prepared_statement prepared = nullptr;
    const auto state =
        duckdb_prepare_extracted_statement(connection.handle(), extracted, i, &prepared);
    sql::Statement statement(prepared);
    if (state == DuckDBError) throw sql::Error(duckdb_prepare_error(prepared));
    if (vet) vet(statement);

    const bool last = i + 1 == count;
    sql::Result result = last && statement.is_select() ? statement.stream() : statement.run();
    if (!last || !result.is_query()) continue;
    ColumnsPtr rows = result.next();
    if (!rows) on_rows(result.rest());
    for (; rows; rows = result.next()) on_rows(rows);
  }
}

void spool_rows(const std::function<void(const OnRows&)>& produce, const OnRows& on_rows) {
  spool_answer(
      [&](const AnswerSink& keep) {
        produce([&](const ColumnsPtr& rows) { keep(std::string_view(*to_piece(*rows))); });
      },
      [&](std::string_view piece) { on_rows(from_piece(piece)); });
}

bool needs_to_write(const sql::Error& error) { return error.summary().contains("read-only mode"); }

QueryService::QueryService(const std::string& warehouse, std::shared_ptr<sql::Database> database)
    : database_(std::move(database)),
      server_(socket_of(warehouse),
              [this](std::string_view query, const AnswerSink& send) { answer(query, send); }) {}

QueryService::~QueryService() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  // An interrupt that falls between two statements is forgotten, so keep at it.
  while (!working_.empty()) {
    for (const sql::Connection* connection : working_) connection->interrupt();
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    lock.lock();
  }
}

bool QueryService::busy() const {
  const std::scoped_lock lock(mutex_);
  return !working_.empty();
}

void QueryService::answer(std::string_view query, const AnswerSink& send) {
  sql::Connection connection(database_);
  const auto withdraw = [this](const sql::Connection* done) {
    const std::scoped_lock lock(mutex_);
    working_.erase(done);
  };
  std::unique_ptr<const sql::Connection, decltype(withdraw)> working(&connection, withdraw);
  {
    const std::scoped_lock lock(mutex_);
    if (closing_) return;
    working_.insert(&connection);
  }
  try {
    connection.run("BEGIN TRANSACTION READ ONLY");
    run_statements(connection, std::string(query), require_read, [&](const ColumnsPtr& rows) {
      working.reset();
      send(std::string_view(*to_piece(*rows)));
    });
    // Tells a statement with no result from a client that was sent away.
    send({});
  } catch (const sql::Error& error) {
    if (error.summary().contains("Interrupted")) return;
    throw PipelineError(needs_to_write(error) ||
                                error.summary().contains("disabled by configuration")
                            ? kOnlyReads
                            : error.what());
  }
}

bool QueryService::ask(const std::string& warehouse, const std::string& query,
                       const OnRows& on_rows) {
  bool begun = false;
  bool ended = false;
  ask_local_server(socket_of(warehouse), query, [&](std::string_view piece) {
    begun = true;
    ended = piece.empty();
    if (!ended) on_rows(from_piece(piece));
  });
  if (begun && !ended)
    throw JobError("the job let go of " + warehouse + " in the middle of its answer.");
  return ended;
}

}  // namespace millrace
