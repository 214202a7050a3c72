#include "io/duckdb/warehouse.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <sys/file.h>

#include "host/disk.h"
#include "host/log.h"
#include "io/tables/difference.h"

namespace millrace {

std::shared_ptr<Warehouse> Warehouse::shared_by(const std::string& path, const SinkContext& run) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::weak_ptr<Warehouse>> warehouses;
  const std::string file = real_path(path);
  const std::scoped_lock lock(mutex);
  std::erase_if(warehouses, [](const auto& each) { return each.second.expired(); });
  auto& known = warehouses[{file, run.run_id}];
  auto warehouse = known.lock();
  if (!warehouse) known = warehouse = std::make_shared<Warehouse>(file);
  return warehouse;
}

void Warehouse::enrol(std::shared_ptr<TableWriter> writer) {
  const SinkContext& context = writer->context();
  std::erase_if(writers_, [&](const auto& other) { return other->context().step == context.step; });
  for (const auto& other : writers_) {
    if (other->table().id() == writer->table().id() &&
        describe(*other->schema()) != describe(*writer->schema())) {
      throw PipelineError(message(
          "`{}` and `{}` write different fields to the table `{}`. Give each a table of its own.",
          other->context().step, context.step, writer->table().name));
    }
  }
  if (local_disk().exists(path_)) {
    Session& session = hold(context);
    writer->check(session.connection(), session.books());
  } else {
    writer->check_without_warehouse();
  }
  // A table that two sinks share is truncated before either writes to it.
  const auto place = writer->truncates() ? writers_.begin() : writers_.end();
  writers_.insert(place, std::move(writer));
}

std::vector<CommitCount> Warehouse::commit(std::span<const Committable> epochs) {
  EpochsByStep by_step;
  for (const Committable& epoch : epochs) by_step[epoch.step].push_back(epoch);
  std::vector<CommitCount> counts;
  try {
    counts = local_disk().exists(path_) ? transact(hold(run()), by_step) : create(by_step);
  } catch (const sql::Error& error) {
    const bool out_of_memory = error.type() == DUCKDB_ERROR_OUT_OF_MEMORY;
    const bool crowded_out = out_of_memory && queries_ && queries_->busy();
    rest();
    if (crowded_out) throw Unavailable(message("a query is using the memory of {}", path_));
    if (std::vector<Amendment> amendments = find_refused(by_step); !amendments.empty()) {
      // The epochs before the first of them need not wait.
      const std::size_t clean =
          std::ranges::find(epochs, amendments.front().epoch.epoch, &Committable::epoch) -
          epochs.begin();
      if (clean > 0) commit(epochs.first(clean));
      throw NeedsAmending(std::move(amendments), clean);
    }
    throw JobError(
        message("cannot commit to {}: {}\nOnce that is mended, run the same command to resume.{}",
                path_, error.summary(), out_of_memory ? " Raise --memory." : ""));
  } catch (const PipelineError& error) {
    // Someone changed a table while the job was running.
    throw JobError(error.what());
  }
  // DuckDB syncs its files, but not their names.
  local_disk().sync(folder_of(path_));
  for (const auto& writer : writers_) {
    if (by_step.contains(writer->context().step)) writer->finish(by_step[writer->context().step]);
  }
  return counts;
}

std::vector<CommitCount> Warehouse::create(const EpochsByStep& epochs) {
  rest();
  Disk& disk = local_disk();
  const std::string folder = folder_of(path_);
  disk.make_folder(folder);
  const arrow::internal::FileDescriptor turn(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.fd(), LOCK_EX);
  if (disk.exists(path_)) return transact(hold(run()), epochs);

  // A file that a crash left half made could never be opened, so it is made under another name.
  // No log of an earlier draft, or of a deleted warehouse, may be replayed into it.
  const std::string draft = path_ + ".draft";
  for (const std::string& stale : {draft, draft + ".wal", path_ + ".wal"}) disk.remove(stale);
  std::vector<CommitCount> counts;
  {
    Session session(draft, run(), Session::File::draft);
    counts = transact(session, epochs);
    // Closing would do this too, but would hide a failure.
    session.connection().run("CHECKPOINT");
  }
  disk.rename(draft, path_);
  return counts;
}

std::vector<CommitCount> Warehouse::transact(Session& session, const EpochsByStep& epochs) {
  session.connection().run("BEGIN");
  session.books().create_records();
  std::vector<CommitCount> counts;
  for (const auto& writer : writers_) {
    const std::string& step = writer->context().step;
    if (!epochs.contains(step)) continue;
    const std::int64_t replaced = writer->apply(session, epochs.at(step));
    if (replaced > 0) counts.push_back({step, "replaced", replaced});
  }
  session.commit(/*has_removed_rows=*/!counts.empty());
  return counts;
}

std::vector<Amendment> Warehouse::find_refused(const EpochsByStep& epochs) try {
  const auto can_refuse = [](const auto& writer) { return writer->outbox().has_value(); };
  if (std::ranges::none_of(writers_, can_refuse) || !local_disk().exists(path_)) return {};
  Session& session = hold(run());
  session.connection().run("BEGIN");
  session.books().create_records();
  std::vector<Amendment> amendments;
  // One table's rows may refer to another's, or repeat them.
  for (const auto& writer : writers_) {
    const auto own = epochs.find(writer->context().step);
    if (own == epochs.end()) continue;
    std::vector<RefusedRow> refused;
    writer->apply(session, own->second, &refused);
    if (refused.empty()) continue;
    amendments = writer->outbox()->amendments(own->second, std::move(refused));
    break;
  }
  // That rolls it all back.
  rest();
  return amendments;
} catch (const sql::Error&) {
  // The commit's own error says more.
  rest();
  return {};
}

std::optional<Difference> Warehouse::preview(const TableWriter& of,
                                             std::span<const Committable> epochs) {
  if (!local_disk().exists(path_)) return std::nullopt;
  Session& session = hold(run());
  sql::Connection& connection = session.connection();
  const std::string table = session.books().sql(of.table());
  const std::string rows = compared_rows(table, of.context().dead_letters);
  const bool existed = session.books().exists(of.table());
  connection.run("BEGIN");
  if (existed) connection.run("CREATE TEMPORARY TABLE __millrace_before AS FROM " + rows);
  session.books().create_records();
  for (const auto& writer : writers_) {
    const auto first = std::ranges::find(epochs, writer->context().step, &Committable::step);
    if (writer->table().id() == of.table().id()) writer->apply(session, {first, 1});
  }
  const Difference difference =
      existed ? difference_between(connection, "__millrace_before", rows, of.key())
              : Difference{.added = count_of(connection, table)};
  connection.run("ROLLBACK");
  // What the session has learnt is no longer true.
  rest();
  return difference;
}

Session& Warehouse::hold(const SinkContext& run) {
  if (session_) return *session_;
  session_.emplace(path_, run);
  try {
    queries_.emplace(path_, session_->database());
  } catch (const JobError& error) {
    notice(message("{} Until the job lets go of {}, it cannot be queried.", error.what(), path_));
  }
  return *session_;
}

void Warehouse::rest() {
  queries_.reset();
  session_.reset();
}

}  // namespace millrace
