#include "flink/job_folder.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <thread>

#include <arrow/io/interfaces.h>

#include "base/hash.h"
#include "base/text.h"
#include "host/disk.h"
#include "host/status.h"

namespace millrace::flink {
namespace {

namespace fs = std::filesystem;

/// Those of a run's submissions, the latest first.
std::vector<int> numbers_in(const std::string& run) {
  std::vector<int> numbers;
  for (const std::string& name : local_disk().list(run)) {
    if (name.find_first_not_of("0123456789") == std::string::npos)
      numbers.push_back(std::stoi(name));
  }
  std::ranges::sort(numbers, std::greater{});
  return numbers;
}

/// Flink renames `_metadata` into place as the last act of a checkpoint or savepoint.
std::optional<std::string> latest_in(const std::string& folder) {
  std::optional<std::pair<fs::file_time_type, std::string>> latest;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, missing)) {
    if (entry.path().filename() != "_metadata") continue;
    const std::pair found(entry.last_write_time(), entry.path().parent_path().string());
    latest = std::max(latest.value_or(found), found);
  }
  return latest ? std::optional(latest->second) : std::nullopt;
}

std::optional<std::string> latest_of_run(const std::string& run) {
  for (const int number : numbers_in(run)) {
    if (auto found = latest_in(message("{}/{}", run, number))) return found;
  }
  return std::nullopt;
}

}  // namespace

std::string_view after_format(std::string_view bytes) {
  if (bytes.starts_with(kFormat)) return bytes.substr(1);
  throw JobError("another release of Millrace put this job on Flink. Run it with that one.");
}

JobStatus News::status() const {
  return {.phase = phase,
          .ledger = ledger,
          .watermark = gauges.watermark,
          .bytes_left = gauges.bytes_left,
          .checkpointed = checkpointed,
          .committed = committed,
          .state_in_memory = gauges.state_in_memory,
          .state_on_disk = gauges.state_on_disk,
          .waiting_for = gauges.waiting_for};
}

JobFolder::JobFolder(const std::string& state_folder)
    : path_((fs::absolute(state_folder) / "flink").lexically_normal()) {}

bool JobFolder::has_live_job() const {
  return local_disk().exists(path_) && !try_lock_file(path_ + "/lock");
}

FileLock JobFolder::wait_for_sinks(const std::function<void()>& meanwhile) const {
  while (true) {
    if (std::optional<FileLock> lock = try_lock_file(path_ + "/lock")) return *std::move(lock);
    meanwhile();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

void JobFolder::dismiss_jobs() const {
  for (const std::string& run_id : local_disk().list(path_ + "/runs")) {
    const std::string run = message("{}/runs/{}", path_, run_id);
    for (const int number : numbers_in(run))
      local_disk().remove(message("{}/{}/orders", run, number));
  }
}

bool JobFolder::holds_state_of(const std::string& run_id) const {
  const std::string run = message("{}/runs/{}", path_, run_id);
  return local_disk().exists(run + "/moved") || latest_of_run(run);
}

std::optional<std::string> JobFolder::resume_point(const std::string& run_id) const {
  std::optional<std::string> latest = latest_of_run(message("{}/runs/{}", path_, run_id));
  if (latest || !holds_state_of(run_id)) return latest;
  throw JobError(message(
      "the job's checkpoints are gone. If Flink stopped it with a savepoint elsewhere, move "
      "that into {}. Otherwise start a new run with --fresh.",
      submission(run_id).savepoints_path()));
}

Submission JobFolder::submission(const std::string& run_id, int ahead) const {
  const std::vector<int> numbers = numbers_in(message("{}/runs/{}", path_, run_id));
  return {*this, run_id, (numbers.empty() ? 0 : numbers.front()) + ahead};
}

std::string Submission::run_path() const { return message("{}/runs/{}", job_.path(), run_id_); }
std::string Submission::path() const { return message("{}/{}", run_path(), number_); }
std::string Submission::temporary_path() const { return message("{}/tmp-{}", path(), random_id()); }

void Submission::create(const Ticket& ticket,
                        const std::optional<std::string>& resume_point) const {
  for (const int number : numbers_in(run_path())) {
    const std::string earlier = message("{}/{}/", run_path(), number);
    if (!resume_point || !resume_point->starts_with(earlier)) local_disk().remove(earlier);
  }
  local_disk().make_folder(path());
  std::string bytes{kFormat};
  ByteWriter out(bytes);
  out.fixed(ticket.memory);
  out.fixed(ticket.graph_hash);
  out.fixed(ticket.inputs_hash);
  out.raw(encode_manifest(ticket.origin));
  local_disk().replace(path() + "/ticket", bytes);
  write_orders({});
}

std::string Submission::read(const std::string& name) const {
  const std::string file = message("{}/{}", path(), name);
  if (local_disk().exists(file)) return std::string(after_format(local_disk().read(file)));
  throw JobError(message(
      "{} is missing: a later command has taken this job over, or this machine does not share the "
      "state folder.",
      file));
}

Ticket Submission::ticket() const {
  const std::string bytes = read("ticket");
  ByteReader in(bytes);
  return {in.fixed<std::int64_t>(), in.fixed<std::uint64_t>(), in.fixed<std::uint64_t>(),
          decode_manifest(in.rest(), path() + "/ticket")};
}

void Submission::write_orders(Orders orders) const {
  std::string bytes{kFormat};
  ByteWriter(bytes).fixed(orders);
  local_disk().replace(path() + "/orders", bytes);
}

Orders Submission::orders() const { return ByteReader(read("orders")).fixed<Orders>(); }

// It is of no use after a crash, so it is not synced.
void Submission::write_news(const News& news) const {
  std::string bytes{kFormat};
  ByteWriter out(bytes);
  out.fixed(news.phase);
  out.fixed(news.checkpointed);
  out.fixed(news.committed);
  out.fixed(news.sinks_wait);
  news.gauges.write(out);
  out.fixed(news.ledger.read_this_run);
  out.raw(encode_manifest({.ledger = news.ledger}));
  const auto file = local_disk().create(path() + "/news.new");
  must(file->Write(bytes));
  must(file->Close());
  local_disk().rename(path() + "/news.new", path() + "/news");
}

std::optional<News> Submission::news() const {
  if (!local_disk().exists(path() + "/news")) return std::nullopt;
  const std::string bytes = read("news");
  ByteReader in(bytes);
  News news{in.fixed<Phase>(), in.fixed<Epoch>(), in.fixed<Epoch>(), in.fixed<bool>(),
            Gauges::read(in)};
  const auto read_this_run = in.fixed<std::int64_t>();
  news.ledger = decode_manifest(in.rest(), path() + "/news").ledger;
  news.ledger.read_this_run = read_this_run;
  return news;
}

void Submission::mark_state_as_moved() const {
  const std::string mark = run_path() + "/moved";
  if (!local_disk().exists(mark)) local_disk().replace(mark, {});
}

void Submission::remove_earlier_submissions() const {
  for (const int number : numbers_in(run_path())) {
    if (number < number_) local_disk().remove(message("{}/{}", run_path(), number));
  }
}

void Submission::remove_other_runs() const {
  for (const std::string& name : local_disk().list(folder_of(run_path()))) {
    if (name != run_id_) local_disk().remove(message("{}/{}", folder_of(run_path()), name));
  }
}

}  // namespace millrace::flink
