#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>

#include "engine/accounting.h"
#include "engine/budget.h"
#include "engine/commits.h"
#include "engine/intake.h"
#include "engine/job_status.h"
#include "engine/pacer.h"
#include "engine/resume.h"
#include "engine/retries.h"
#include "engine/state_folder.h"
#include "engine/steps.h"
#include "host/clock.h"
#include "host/log.h"

namespace millrace {

/// Everything that a job takes from the machine, so that a simulator can stand in for it.
struct Surroundings {
  Disk* disk;
  Clock clock;
  Budget budget;
  /// RocksDB if null.
  std::unique_ptr<ColdStore> cold;
  /// How shards replay their journals: side by side, or one after another on the caller's thread.
  std::launch restore = std::launch::deferred;
  /// The most time between two polls of sources that have nothing.
  Duration longest_nap = std::chrono::milliseconds(20);
  std::function<void(std::string_view)> notify = notice;
};

/// A job as a state machine that hands out tasks. It starts no thread and takes no lock: a runner
/// makes every call under one lock of its own, and runs tasks outside it.
class Job {
 public:
  /// Any number of work tasks can run at once, beside one of each other kind.
  enum class Role : std::uint8_t { work, checkpoint, commit };

  struct Task {
    /// `worker` is below `JobOptions::threads`, and differs between work tasks that overlap.
    std::function<void(int worker)> run;
    std::function<void()> finish;
  };

  Job(const Graph& graph, JobOptions options, Surroundings surroundings);

  /// Decides between resuming and a new run, and loads the state. Comes before any other call.
  void start();
  /// In place of start(), for inspect(): loads the state, and opens no source or sink.
  void load();

  std::optional<Task> take(Role role, const Pick& pick);
  /// Whether take() would have something for a background role.
  bool wants(Role role) const;
  /// take() may have something then, even if no task finishes before.
  Timestamp wake_time(Role role) const;
  bool over() const { return over_; }

  void stop() { pacer_.stop(); }
  void drain() { pacer_.drain(); }
  /// Only unless one is waiting. It waits for a round, and gets none if the job ends first.
  void retry(Retry retry);
  bool retry_is_waiting() const { return waiting_retry_.has_value(); }
  /// Once this epoch is committed, so is all that the rounds so far have done.
  Epoch cover_rounds() { return pacer_.cover_rounds(); }
  Epoch committed() const { return commits_.committed(); }
  /// The sinks have been opened.
  bool is_open() const { return open_; }
  /// While paused, no round starts.
  void pause(bool paused) { paused_ = paused; }
  bool quiet() const { return flow_->in_flight() == 0; }
  /// Only while quiet.
  void inspect(std::string_view step, const std::function<void(const StateEntry&)>& visit);
  JobStatus status() const;
  /// Comes before start().
  void watch_letters(LetterWatcher watcher) { letter_watcher_ = std::move(watcher); }
  const std::string& waiting_for() const { return status_.waiting_for; }

 private:
  bool reads_sources() const { return !origin_.ended && !options_.retry_only; }
  void restore();
  void admit(Round round);
  void close_round(Round& round);
  void retire(Round& round);
  void note_sources(const Round& round);
  Snapshot snapshot_of(Round& round);
  std::optional<Task> work(const Pick& pick);
  Task write_checkpoint();
  Task open_sinks();
  Task commit();
  Task rest();
  Task wind_up();
  SinkContext context_of(StepId sink) const;
  void wait_for(const std::string& reason);
  void show_letters(const Round& round) const;
  void note_attempt(const Commits::Attempt& attempt);
  Vitals vitals() const;

  const Graph& graph_;
  JobOptions options_;
  Surroundings surroundings_;
  StateFolder folder_;
  StateStore store_;
  Intake intake_;
  std::optional<Steps> steps_;
  std::optional<Flow> flow_;
  Pacer pacer_;
  Commits commits_;
  FailureWatch failures_;
  Retries retries_{graph_};
  std::optional<Retry> waiting_retry_;

  Inputs inputs_;
  /// What this run started from.
  Manifest origin_;
  JobStatus status_;
  /// The disk tier's latest snapshot, and the version of the store that it holds.
  std::string cold_snapshot_;
  std::int64_t cold_version_ = 0;
  std::optional<Snapshot> unwritten_;
  /// The sources' snapshots in the checkpoint being written, and in the last durable one.
  std::map<StepId, std::string> positions_;
  std::map<StepId, std::string> unacknowledged_;
  std::string sources_waiting_for_;
  LetterWatcher letter_watcher_;
  Timestamp checkpoint_began_;
  /// Set by the commit task, so that a commit that hangs can be named.
  std::atomic<Destination*> committing_to_ = nullptr;
  std::atomic<Timestamp> committing_since_;

  /// Steps before this have had their sinks opened.
  StepId opened_ = 0;
  bool open_ = false;
  bool paused_ = false;
  bool committing_ = false;
  bool over_ = false;
  Duration backoff_{};
  Timestamp retry_at_ = kBeginningOfTime;
  Timestamp rest_at_ = kEndOfTime;
};

}  // namespace millrace
