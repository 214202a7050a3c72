#pragma once

#include <optional>

#include "engine/job_options.h"
#include "engine/job_status.h"
#include "engine/round.h"

namespace millrace {

/// Decides what the next round is for: reading, timers, a checkpoint, or the end.
class Pacer {
 public:
  /// `longest_nap` is the most time between two polls of sources that have nothing.
  Pacer(const JobOptions& options, Duration longest_nap)
      : options_(options), longest_nap_(longest_nap) {}

  void start(Epoch next_epoch, bool ended, Timestamp now);
  void stop() { stopping_ = true; }
  void drain() { draining_ = true; }
  /// The next round is a checkpoint, even if the last one has been taken.
  void demand_checkpoint() { demanded_ = true; }

  /// A tick follows as soon as one may, unless the job ends first.
  void demand_tick() { tick_demanded_ = true; }
  /// Sees to it that a checkpoint follows the rounds so far, and returns its epoch.
  Epoch cover_rounds();

  /// `idle` if no round is in flight; `may_read` unless the sinks are too far behind.
  std::optional<Round> next(Timestamp now, bool idle, bool may_read);
  /// The round's sources have been polled.
  void polled(const Graph& graph, const Round& round);
  void retired(const Round& round);
  void checkpoint_written() { checkpointing_ = false; }

  /// When next() may have something even if nothing else happens.
  Timestamp wake_time() const { return next_poll_; }
  /// The last checkpoint of this run is written.
  bool done() const { return closed_ && !checkpointing_ && !demanded_; }
  bool stopping() const { return stopping_; }
  bool has_read_all() const { return ended_ || settled_; }
  Phase phase() const;

 private:
  Round checkpoint(Timestamp now);

  const JobOptions& options_;
  Duration longest_nap_;
  Duration nap_{};
  Timestamp next_poll_;
  Timestamp next_checkpoint_;
  /// By how much a backlog may put the next checkpoint off.
  Duration stretch_{};
  Epoch epoch_ = 1;

  bool stopping_ = false;
  bool draining_ = false;
  /// Reading is over: for good, or because the backlog is.
  bool ending_ = false;
  bool caught_up_ = false;
  /// Every step has seen the end of time, or has fired all that catching up made due.
  bool ended_ = false;
  bool settled_ = false;
  bool timers_behind_ = false;
  bool unsaved_ = true;
  bool demanded_ = false;
  bool tick_demanded_ = false;
  bool checkpointing_ = false;
  bool closed_ = false;
};

}  // namespace millrace
