#include "io/postgres/connection.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <poll.h>

#include "base/text.h"

namespace millrace::postgres {
namespace {

constexpr int kMomentMs = 50;

/// libpq gives a line for each address that it tried, such as both of `localhost`'s, and indents
/// its guesses at a mend.
std::string complaint_of(const PGconn* session) {
  std::vector<std::string> causes;
  for (const auto line : std::string_view(PQerrorMessage(session)) | std::views::split('\n')) {
    if (!line.empty() && line.front() != '\t') causes.emplace_back(line.begin(), line.end());
  }
  return join(causes, "; ");
}

bool is_among(std::string_view state, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return state.starts_with(prefix); });
}

/// Connections, deadlocks, resources, shutdowns and locks, but not a limit that has been
/// configured.
bool may_pass(std::string_view state) {
  return is_among(state, {"08", "40", "53", "57", "55P03"}) && state != "53400";
}

/// A ping cannot tell these from a server that is down.
bool is_tls_mismatch(std::string_view reason) {
  return reason.contains("certificate") || reason.contains("SSL was required");
}

std::string field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

bool is_fault_of_a_row(const PGresult* error) {
  const std::string state = field_of(error, PG_DIAG_SQLSTATE);
  // Bad data, a constraint, a view's check, a value too large to index, or a trigger's own error.
  if (is_among(state, {"22", "23", "44", "54000", "P0"})) return true;
  // A RAISE can choose any code.
  if (field_of(error, PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise") return true;
  // Types such as tsvector call bad text a syntax error. In a trigger, one is the trigger's fault.
  return state == "42601" && field_of(error, PG_DIAG_CONTEXT).empty();
}

}  // namespace

StatementError::StatementError(const std::string& label, std::string reason, bool blames_a_row)
    : JobError(message("{} says: {}", label, reason)),
      reason_(std::move(reason)),
      blames_a_row_(blames_a_row) {}

Connection::Connection(const Address& address, bool has_worked, std::stop_token stop)
    : label_(address.label), stop_(std::move(stop)) {
  log_in(address, has_worked);
  configure();
}

void Connection::log_in(const Address& address, bool has_worked) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : address.settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  const auto connect = [&] {
    session_.reset(PQconnectdbParams(keywords.data(), values.data(), 0));
    return PQstatus(session_.get()) == CONNECTION_OK;
  };
  const auto reason = [&] { return complaint_of(session_.get()); };
  if (connect()) return;
  if (has_worked) throw_lost();
  // libpq gives no SQLSTATE here. A refusal is a failure that follows a ping which found it up.
  if (!is_tls_mismatch(reason())) {
    const PGPing ping = PQpingParams(keywords.data(), values.data(), 0);
    if (ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE) throw_lost();
    if (connect()) return;
    if (reason().contains("too many") || reason().contains("connection slots")) throw_lost();
  }
  throw JobError(message("cannot log in to {}: {}", label_, reason()));
}

void Connection::configure() {
  PQsetNoticeProcessor(session_.get(), [](void*, const char*) {}, nullptr);
  // A wait for a lock should show in the job's status, and a long COPY is no fault.
  run("SELECT set_config('lock_timeout', '3s', false), "
      "set_config('statement_timeout', '0', false), set_config('TimeZone', 'UTC', false)");
  // The job forgets the rows of a commit, so that must outlast a crash of the server.
  run("SELECT set_config('synchronous_commit', 'local', false) "
      "WHERE current_setting('synchronous_commit') = 'off'");
  // So that the query and the locks of a job that has gone do not linger. Some servers cannot.
  run("DO $$ BEGIN SET client_connection_check_interval = '1s'; "
      "EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN END $$");
}

Connection::Answer Connection::run(const std::string& statement,
                                   const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  const Result result =
      outcome(PQsendQueryParams(session_.get(), statement.c_str(), std::ssize(values), nullptr,
                                values.data(), nullptr, nullptr, 0));
  Answer answer(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(answer); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      answer[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return answer;
}

std::string Connection::value(const std::string& query,
                              const std::vector<std::string>& parameters) {
  return run(query, parameters).at(0).at(0);
}

std::vector<ResultColumn> Connection::describe(const std::string& query) {
  outcome(PQsendPrepare(session_.get(), "", query.c_str(), 0, nullptr));
  const Result result = outcome(PQsendDescribePrepared(session_.get(), ""));
  std::vector<ResultColumn> columns(PQnfields(result.get()));
  for (int i = 0; i < std::ssize(columns); ++i) {
    columns[i] = {PQfname(result.get(), i), PQftype(result.get(), i), PQfmod(result.get(), i)};
  }
  return columns;
}

void Connection::send(std::string_view bytes) {
  if (PQputCopyData(session_.get(), bytes.data(), std::ssize(bytes)) != 1) throw_lost();
}

void Connection::end_copy() { outcome(PQputCopyEnd(session_.get(), nullptr)); }

void Connection::receive(const std::function<void(std::string_view)>& take,
                         const std::function<void()>& on_lull) {
  while (true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(session_.get(), &bytes, /*async=*/1);
    const std::unique_ptr<char, decltype(&PQfreemem)> owner(bytes, PQfreemem);
    if (size < 0) break;
    if (size == 0) {
      if (!await_input()) on_lull();
    } else {
      take({bytes, static_cast<std::size_t>(size)});
    }
  }
  // Anything but success would pass a part of the rows off as all of them.
  if (PQresultStatus(outcome().get()) != PGRES_COMMAND_OK) throw_lost();
}

bool Connection::await_input() {
  pollfd socket{.fd = PQsocket(session_.get()), .events = POLLIN};
  if (stop_.stop_requested()) throw Unavailable("the job is stopping");
  if (poll(&socket, 1, kMomentMs) == 0) return false;
  if (PQconsumeInput(session_.get()) != 1) throw_lost();
  return true;
}

Connection::Result Connection::next_result() {
  while (PQisBusy(session_.get()) != 0) await_input();
  return {PQgetResult(session_.get()), PQclear};
}

Connection::Result Connection::outcome(int was_sent) {
  if (was_sent != 1) throw_lost();
  Result result = next_result();
  const PGresult* answer = result.get();
  const ExecStatusType status = PQresultStatus(answer);
  // The session takes no other statement until it has been asked once more.
  if (status != PGRES_COPY_IN && status != PGRES_COPY_OUT) next_result();
  if (status != PGRES_FATAL_ERROR) return result;
  const std::string state = field_of(answer, PG_DIAG_SQLSTATE);
  if (state.empty()) throw_lost();
  const std::string reason = field_of(answer, PG_DIAG_MESSAGE_PRIMARY);
  if (may_pass(state)) throw Unavailable(message("{} says: {}", label_, reason));
  if (state == "25006") throw ReadOnly(message("{} says: {}", label_, reason));
  throw StatementError(label_, reason, is_fault_of_a_row(answer));
}

void Connection::throw_lost() const {
  throw Unavailable(message("cannot reach {}: {}", label_, complaint_of(session_.get())));
}

}  // namespace millrace::postgres
