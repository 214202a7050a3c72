#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger.h"
#include "graph/graph.h"
#include "graph/recording.h"
#include "state/state_table.h"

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

/// One step's share of a round.
struct Turn {
  struct Shard {
    /// Each with the number of the keyed operator's input.
    std::vector<std::pair<int, Batch>> inbox;
    Yield yield;
    /// At a checkpoint, one for each of the shard's tables.
    std::vector<std::pair<const TableHome*, JournalUpdate>> journals;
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
  /// After the end there is nothing to resume, so the last checkpoint holds no state.
  bool is_final = false;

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

  /// By step.
  std::vector<Turn> turns;
};

}  // namespace millrace
