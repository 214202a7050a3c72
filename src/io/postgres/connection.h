#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <libpq-fe.h>

#include "io/postgres/address.h"
#include "millrace/errors.h"

namespace millrace::postgres {

/// The server refused a statement, and would refuse it again.
class StatementError : public JobError {
 public:
  StatementError(const std::string& label, std::string reason, bool blames_a_row);

  /// The fault lies in the values of some row, not in the statement.
  bool blames_a_row() const { return blames_a_row_; }
  /// The server's own words.
  const std::string& reason() const { return reason_; }

 private:
  std::string reason_;
  bool blames_a_row_;
};

/// A write was refused as such. A standby may be promoted, so this may pass if writes have worked.
class ReadOnly : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// What a statement's result will have in one column.
struct ResultColumn {
  std::string name;
  Oid type = 0;
  /// Such as a numeric's precision and scale. -1 if there is none.
  int modifier = -1;
};

/// A session, for one thread. Whatever may pass, such as a restart, a deadlock or a lock held for
/// long, throws Unavailable, after which the session must be thrown away.
class Connection {
 public:
  using Answer = std::vector<std::vector<std::string>>;

  /// A refused login is a JobError, unless it `has_worked`: passwords get rotated.
  /// Once told to `stop`, whatever is waiting for the server throws Unavailable.
  Connection(const Address& address, bool has_worked, std::stop_token stop = {});

  /// One statement, with `$1`, `$2`... for the parameters. NULL comes back as empty text.
  Answer run(const std::string& statement, const std::vector<std::string>& parameters = {});
  /// The first value of the first row, which must be there.
  std::string value(const std::string& query, const std::vector<std::string>& parameters = {});
  std::vector<ResultColumn> describe(const std::string& query);

  /// Follow the run() of a COPY FROM STDIN.
  void send(std::string_view bytes);
  void end_copy();
  /// Follows the run() of a COPY TO STDOUT, and passes on each message. It calls `on_lull` whenever
  /// none has come for a moment.
  void receive(const std::function<void(std::string_view)>& take,
               const std::function<void()>& on_lull);

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  void log_in(const Address& address, bool has_worked);
  void configure();
  /// Of the request that libpq has just been given, if it `was_sent`.
  Result outcome(int was_sent = 1);
  Result next_result();
  /// False if none comes within a moment.
  bool await_input();
  [[noreturn]] void throw_lost() const;

  std::string label_;
  std::stop_token stop_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> session_{nullptr, PQfinish};
};

}  // namespace millrace::postgres
