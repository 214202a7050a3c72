#include "io/duckdb/warehouse.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include <arrow/type.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/units.h"
#include "host/disk.h"
#include "host/log.h"

namespace millrace {
namespace {

/// Unless told, DuckDB writes files for its version 0.10, whose text costs twice the CPU to pack.
constexpr const char* kStorageVersion = "v1.4.0";

/// A file that a crash left half made could never be opened, so it is made under another name.
void create_database(const std::string& path) {
  Disk& disk = local_disk();
  const std::string folder = folder_of(path);
  disk.make_folder(folder);
  const arrow::internal::FileDescriptor turn(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.fd(), LOCK_EX);
  if (disk.exists(path)) return;

  const std::string draft = path + ".draft";
  disk.remove(draft);
  // What is left of a deleted warehouse must not be replayed into this one.
  disk.remove(path + ".wal");
  sql::Database(draft, {{"storage_compatibility_version", kStorageVersion}, {"threads", "1"}});
  disk.rename(draft, path);
}

int count_columns(const arrow::FieldVector& fields) {
  int columns = 0;
  for (const auto& field : fields) columns += 1 + count_columns(field->type()->fields());
  return columns;
}

/// What DuckDB cannot evict while a thread fills a row group.
std::int64_t bytes_per_thread(const std::shared_ptr<TableWriter>& writer) {
  return 32 * kMiB + count_columns(writer->schema()->fields()) * kMiB;
}

}  // namespace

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
    hold();
    sql::Connection connection(database_);
    Bookkeeping books(connection, path_, context.run_id);
    writer->check(connection, books);
  } else {
    writer->check_without_warehouse();
  }
  // A table that two sinks share is truncated before either writes to it.
  const auto place = writer->truncates() ? writers_.begin() : writers_.end();
  writers_.insert(place, std::move(writer));
}

std::vector<CommitCount> Warehouse::commit(std::span<const Committable> epochs) {
  if (!local_disk().exists(path_)) {
    rest();
    create_database(path_);
  }
  hold();
  try {
    return transact(epochs);
  } catch (const sql::Error& error) {
    const bool crowded_out =
        error.type() == DUCKDB_ERROR_OUT_OF_MEMORY && queries_ && queries_->busy();
    rest();
    if (crowded_out) throw Unavailable(message("a query is using the memory of {}", path_));
    throw JobError(message(
        "cannot commit to {}: {}\nOnce that is mended, run the same command to resume.{}", path_,
        error.summary(), error.type() == DUCKDB_ERROR_OUT_OF_MEMORY ? " Raise --memory." : ""));
  } catch (const PipelineError& error) {
    // Someone changed a table while the job was running.
    throw JobError(error.what());
  }
}

std::vector<CommitCount> Warehouse::transact(std::span<const Committable> epochs) {
  std::map<std::string, std::vector<Committable>> by_step;
  for (const Committable& epoch : epochs) by_step[epoch.step].push_back(epoch);
  auto writers = writers_;
  std::erase_if(writers, [&](const auto& each) { return !by_step.contains(each->context().step); });
  if (writers.empty()) return {};

  sql::Connection connection(database_);
  if (!std::exchange(tuned_, true)) tune(connection);
  connection.run("BEGIN");
  Bookkeeping books(connection, path_, writers.front()->context().run_id);
  books.create_records();
  std::vector<CommitCount> counts;
  for (const auto& writer : writers) {
    const std::string& step = writer->context().step;
    const std::int64_t replaced = writer->apply(connection, books, by_step[step]);
    if (replaced > 0) counts.push_back({step, "replaced", replaced});
  }
  connection.run("COMMIT");
  // DuckDB syncs its files, but not their names.
  local_disk().sync(folder_of(path_));
  for (const auto& writer : writers) writer->finish(by_step[writer->context().step]);
  return counts;
}

void Warehouse::tune(sql::Connection& connection) const {
  const SinkContext& context = writers_.front()->context();
  const std::int64_t each = std::ranges::max(writers_ | std::views::transform(bytes_per_thread));
  const std::int64_t memory = std::max(context.memory, each);
  connection.run(message("SET threads = {}; SET memory_limit = '{}B'",
                         std::min<std::int64_t>(context.threads, memory / each), memory));
  // Each row group is compressed as soon as it is full, on the thread that filled it.
  connection.run("SET preserve_insertion_order = false; SET write_buffer_row_group_count = 1");
}

void Warehouse::hold() {
  if (database_) return;
  // Closing another descriptor of the file, as a query could, would drop our lock on it.
  database_ = sql::Database::open(path_, sql::Database::Access::write,
                                  {{"threads", "1"}, {"enable_external_access", "false"}});
  tuned_ = false;
  try {
    queries_ = std::make_unique<QueryService>(path_, database_);
  } catch (const JobError& error) {
    notice(message("{} Until the job lets go of {}, it cannot be queried.", error.what(), path_));
  }
}

void Warehouse::rest() {
  queries_.reset();
  database_.reset();
}

}  // namespace millrace
