#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger.h"
#include "engine/state_folder.h"
#include "graph/graph.h"
#include "graph/letter_store.h"
#include "graph/recording.h"

namespace millrace {

/// What one operator did in one round.
struct Yield {
  /// By port.
  std::vector<std::vector<Batch>> batches;
  Account account;
  /// A sample of why rows were rejected.
  Counts reasons;
  Progress progress{kBeginningOfTime};
};

/// Dead letters of one step, made into rows again. They go in at that step and nowhere else, so
/// no other branch sees them twice.
struct Retry {
  StepId step = 0;
  /// Each with the number of the step's input.
  std::vector<std::pair<int, Batch>> rows;
  /// What is settled already: all that a source makes of its letters, or else the count of those
  /// that a step on their way back filtered.
  Yield settled;
  std::vector<LetterId> letters;
  /// By Failure, how many of them this run made.
  decltype(Account::dead) in_ledger{};
};

/// One step's share of a round.
struct Turn {
  struct Shard {
    /// Each with the number of the keyed operator's input.
    std::vector<std::pair<int, Batch>> inbox;
    Yield yield;
    /// At a checkpoint, one for each of the shard's tables.
    std::vector<ExtendedJournal> journals;
    std::chrono::nanoseconds busy{};
    Timestamp next_due = kNever;
  };

  /// The step as later steps see it.
  Yield yield;
  /// Rows by port, and by input.
  std::vector<std::int64_t> sent;
  std::vector<std::int64_t> received;
  /// For a keyed step, and for a sink, which has one.
  std::vector<Shard> shards;
  /// The time that it took, without its shards'.
  std::chrono::nanoseconds busy{};
  /// The step keeps its state past the job's end.
  bool outlasts = false;

  Backlog backlog;
  /// At a checkpoint, for a source and for a sink.
  std::string position;
  std::string watermarks;
  std::string recording;
  std::optional<Prepared> prepared;
  std::vector<Amendment> amendments;
  /// For a source: a snapshot that has become durable.
  std::optional<std::string> acknowledged;
};

/// The unit of work: one chunk of one source, or none, and all that follows from it. Stateful
/// steps see rounds in order, which is what makes results independent of the threads.
struct Round {
  enum class Purpose : std::uint8_t {
    read,
    /// Only lets timers fire.
    tick,
    /// Every source is caught up, and the job is about to stop.
    catch_up,
    /// No more input will come.
    end,
    checkpoint,
  };

  Purpose purpose = Purpose::read;
  Timestamp now;
  /// Sources are to finish.
  bool draining = false;
  /// The epoch that a checkpoint ends.
  Epoch epoch = 0;
  /// After the end there is nothing to resume, so the last checkpoint holds next to no state.
  bool is_final = false;
  /// The job had ended before this process began, so its steps have no state unless they outlast
  /// it.
  bool after_end = false;

  struct Reading {
    StepId source;
    PartitionId partition;
    Chunk chunk;
    Decoded decoded;
    /// Rows without a usable event time.
    std::vector<Rejection> undated;
    /// Only for a Playback: how the chunk first came.
    std::optional<Arrival> arrival;
  };
  std::optional<Reading> reading;
  /// A tick may carry one.
  std::optional<Retry> retry;

  /// By step.
  std::vector<Turn> turns;
};

}  // namespace millrace
