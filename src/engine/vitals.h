#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/time.h"
#include "state/timers.h"

namespace millrace {

struct Round;

/// Adds the length of its life to a total. Nothing that a job decides may depend on one.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::nanoseconds& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// How well a job is running, where the ledger says what it has done. These are taken once a round,
/// start afresh in each process, and are never stored.
struct Vitals {
  struct Step {
    /// Summed over the workers.
    std::chrono::nanoseconds busy{};
    Timestamp watermark = kBeginningOfTime;
    /// None of its event-time timers fires before this.
    Timestamp next_due = kNever;
    /// Why a source cannot be read, or a sink cannot commit.
    std::string waiting_for;

    // For a source.
    std::optional<std::int64_t> bytes_left;
    /// When it last had nothing to read.
    Timestamp caught_up_at = kBeginningOfTime;

    // For a sink. Those that commit together share the time by their bytes.
    std::chrono::nanoseconds committing{};
    std::optional<Timestamp> committing_since;
    std::int64_t uncommitted_bytes = 0;
  };

  /// In the order of the graph.
  std::vector<Step> steps;
  std::optional<Timestamp> last_round_at;
  /// A checkpoint lasts from the start of its round until it is durable.
  std::int64_t checkpoints = 0;
  Duration checkpointing{};
  Duration last_checkpoint{};
  /// Reading has paused, because the sinks have too much to commit.
  bool held_back = false;

  /// Takes in a finished round.
  void observe(const Round& round);
  void checkpointed(Duration took);
};

}  // namespace millrace
