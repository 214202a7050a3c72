#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/folder_lock.h"
#include "engine/job_status.h"
#include "engine/manifest.h"
#include "flink/gauges.h"

namespace millrace::flink {

// The `flink` folder within a state folder, which the command and every worker share.
// docs/state-format.md lists its files.

/// What the command tells every worker before it starts.
struct Ticket {
  /// For each slot.
  std::int64_t memory = 0;
  /// Each worker builds the graph and lists the input again, and must find the same.
  std::uint64_t graph_hash = 0;
  std::uint64_t inputs_hash = 0;
  /// What the job starts from, unless Flink has a checkpoint.
  Manifest origin;
};

struct Orders {
  bool stop = false;
  bool drain = false;

  friend bool operator==(const Orders&, const Orders&) = default;
};

/// What the sinks' worker tells the command.
struct News {
  /// `finished` and `stopped` mean that all is committed, and the Flink job can go.
  Phase phase = Phase::starting;
  Epoch checkpointed = 0;
  Epoch committed = 0;
  bool sinks_wait = false;
  Gauges gauges;
  Ledger ledger;

  JobStatus status() const;
};

inline bool is_finished(const Manifest& manifest) {
  return manifest.ended && manifest.pending.empty();
}

class Submission;

class JobFolder {
 public:
  explicit JobFolder(const std::string& state_folder);

  const std::string& path() const { return path_; }
  /// Whether a job on some cluster is writing this folder's sinks now.
  bool has_live_job() const;
  /// Returns the lock that such a job holds, and calls `meanwhile` while another has it.
  FileLock wait_for_sinks(const std::function<void()>& meanwhile) const;
  /// Makes every job that was submitted from this folder fail, wherever it runs.
  void dismiss_jobs() const;

  /// Whether the state folder alone is no longer enough to resume the run.
  bool holds_state_of(const std::string& run_id) const;
  /// The run's latest savepoint or checkpoint. Throws JobError if it had one and that is gone.
  std::optional<std::string> resume_point(const std::string& run_id) const;
  /// The last of a run's submissions, or with `ahead`, one that is yet to be made.
  Submission submission(const std::string& run_id, int ahead = 0) const;

 private:
  std::string path_;
};

/// One run of the command, and the one Flink job that it submits.
class Submission {
 public:
  Submission(JobFolder job, std::string run_id, int number)
      : job_(std::move(job)), run_id_(std::move(run_id)), number_(number) {}

  const JobFolder& job() const { return job_; }
  const std::string& run_id() const { return run_id_; }
  int number() const { return number_; }
  std::string checkpoints_path() const { return path() + "/checkpoints"; }
  std::string savepoints_path() const { return path() + "/savepoints"; }
  /// Another with each call.
  std::string temporary_path() const;

  /// Makes its folder, and deletes the run's others but for the one that holds `resume_point`.
  void create(const Ticket& ticket, const std::optional<std::string>& resume_point) const;
  void write_orders(Orders orders) const;
  void write_news(const News& news) const;

  /// These three throw JobError if the job has been dismissed.
  Ticket ticket() const;
  Orders orders() const;
  void check_not_dismissed() const { std::ignore = orders(); }

  std::optional<News> news() const;

  void mark_state_as_moved() const;
  /// Once this one has a checkpoint, since to fall back on theirs would repeat what it commits.
  void remove_earlier_submissions() const;
  void remove_other_runs() const;

 private:
  std::string run_path() const;
  std::string path() const;
  std::string read(const std::string& name) const;

  JobFolder job_;
  std::string run_id_;
  int number_;
};

/// Begins each of those files, and each piece of state that Flink keeps.
inline constexpr char kFormat = 1;
/// What follows that byte. Throws JobError if it is another.
std::string_view after_format(std::string_view bytes);

}  // namespace millrace::flink
