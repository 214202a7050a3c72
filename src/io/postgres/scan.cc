#include "io/postgres/scan.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/type.h>

#include "base/hash.h"
#include "base/text.h"
#include "formats/schema.h"
#include "host/first_contact.h"
#include "sql/quote.h"

namespace millrace::postgres {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChunksAhead = 4;
constexpr std::size_t kMostRowsInChunk = 16'384;
constexpr Duration kLongestTake = 5ms;
constexpr Duration kFirstPause = 50ms;
constexpr Duration kLongestPause = 2s;

/// The line break ends any comment on the query's last line.
std::string as_table(const std::string& query) { return message("({}\n) AS q", query); }

struct CopyPlan {
  std::string statement;
  std::vector<WireType> types;
};

CopyPlan plan_copy(Connection& connection, const Reading& reading) {
  const std::vector<Column> columns = columns_read_by(connection, reading);
  CopyPlan plan;
  std::vector<std::string> selected;
  const SchemaPtr wanted = widened(*reading.declared);
  for (const auto& field : wanted->fields()) {
    const auto column = std::ranges::find(columns, field->name(), &Column::name);
    if (column == columns.end()) {
      std::vector<std::string> names(columns.size());
      std::ranges::transform(columns, names.begin(), &Column::name);
      throw PipelineError(message("{} has no column `{}`. {}", reading.label, field->name(),
                                  did_you_mean(field->name(), names)));
    }
    if (!gives(*column, *field->type())) {
      throw PipelineError(
          message("column `{}` of {} is {}, which cannot be read as {}. Change `schema`, or cast "
                  "the column in `query`.",
                  field->name(), reading.label, column->spelled, type_name(*field->type())));
    }
    const WireType type = plan.types.emplace_back(wire_type(*column, *field->type()));
    selected.push_back(sql::quote_name(field->name()) +
                       (type == column->type ? "" : "::" + type.sql()));
  }
  plan.statement = message("COPY (SELECT {} FROM {}) TO STDOUT (FORMAT binary)", join(selected),
                           as_table(reading.query));
  return plan;
}

}  // namespace

std::vector<Column> columns_read_by(Connection& connection, const Reading& reading) {
  try {
    std::vector<Column> columns =
        columns_of(connection, "SELECT * FROM " + as_table(reading.query));
    for (std::set<std::string> seen; const Column& column : columns) {
      if (seen.insert(column.name).second) continue;
      throw PipelineError(message("{} has two columns named `{}`. Rename one with AS.",
                                  reading.label, column.name));
    }
    if (columns.empty()) throw PipelineError(message("{} has no columns.", reading.label));
    return columns;
  } catch (const StatementError& error) {
    throw PipelineError(message("cannot read {}: {}", reading.label, error.reason()));
  }
}

Scan::Scan(Reading reading, ScanPosition from, std::int64_t chunk_bytes)
    : reading_(std::move(reading)),
      chunk_bytes_(chunk_bytes),
      offered_(from),
      thread_([this](const std::stop_token& stop) { keep_trying(stop); }) {}

std::optional<CopiedRows> Scan::take() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kLongestTake, [&] { return !queue_.empty(); })) {
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }
  CopiedRows rows = std::move(queue_.front());
  queue_.pop_front();
  changed_.notify_all();
  return rows;
}

std::string Scan::waiting_for() {
  const std::scoped_lock lock(mutex_);
  return waiting_for_;
}

void Scan::set_waiting_for(std::string reason) {
  const std::scoped_lock lock(mutex_);
  waiting_for_ = std::move(reason);
}

void Scan::fail(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
}

void Scan::keep_trying(const std::stop_token& stop) try {
  bool has_worked = false;
  FirstContact first_contact;
  for (Duration pause = kFirstPause; !stop.stop_requested();
       pause = std::min(2 * pause, kLongestPause)) {
    try {
      Connection connection(reading_.address, has_worked, stop);
      has_worked = true;
      return copy(connection, stop);
    } catch (const ReadOnly& error) {
      throw JobError(
          message("{}. A `query` may run more than once, so it must only read.", error.what()));
    } catch (const Unavailable& error) {
      if (!has_worked && offered_.rows == 0) first_contact.failed(error.what());
      set_waiting_for(error.what());
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, pause, [] { return false; });
    }
  }
} catch (...) {
  fail(std::current_exception());
}

void Scan::copy(Connection& connection, const std::stop_token& stop) {
  connection.run("BEGIN READ ONLY");
  // Either of these would give the same rows in another order each time.
  connection.run("SET LOCAL synchronize_seqscans = off");
  connection.run("SET LOCAL max_parallel_workers_per_gather = 0");
  const CopyPlan plan = plan_copy(connection, reading_);
  connection.run(plan.statement);
  set_waiting_for("");

  const ScanPosition taken = offered_;
  ScanPosition at;
  CopiedRows rows;
  const auto pass_on = [&] {
    rows.types = plan.types;
    rows.end = at;
    offer(std::exchange(rows, {}), stop);
  };
  // Each message is one row, but the first also has the header, and the trailer comes alone.
  const auto take_row = [&](std::string_view row) {
    if (at.rows == 0 && row.starts_with(kCopyHeader)) row.remove_prefix(kCopyHeader.size());
    if (row.empty() || row == kCopyTrailer) return;
    at.digest += hash_bytes(row);
    if (++at.rows <= taken.rows) {
      if (at.rows == taken.rows && at.digest != taken.digest) refuse_changed();
      return;
    }
    rows.bytes += row;
    rows.ends.push_back(rows.bytes.size());
    if (rows.ends.size() == kMostRowsInChunk || std::ssize(rows.bytes) >= chunk_bytes_) pass_on();
  };
  connection.receive(take_row, [&] {
    if (!rows.ends.empty()) pass_on();
  });
  if (at.rows < taken.rows) refuse_changed();
  at.finished = 1;
  pass_on();
}

void Scan::offer(CopiedRows rows, const std::stop_token& stop) {
  offered_ = rows.end;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return queue_.size() < kChunksAhead; });
  queue_.push_back(std::move(rows));
  changed_.notify_all();
}

void Scan::refuse_changed() const {
  throw JobError(
      message("{} no longer begins with the {} rows that this job had read when it was "
              "interrupted, so going on would lose or double some. Start a new run with --fresh. "
              "A query with ORDER BY can resume while later rows change.",
              reading_.label, offered_.rows));
}

}  // namespace millrace::postgres
