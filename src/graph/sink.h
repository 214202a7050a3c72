#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "graph/source.h"

namespace millrace {

class Disk;

/// Numbers a run's checkpoints from 1. Rows belong to the epoch of the next checkpoint.
using Epoch = std::int64_t;

/// One epoch's rows, put aside where no reader sees them yet.
struct Prepared {
  /// Whatever commit() will need. The checkpoint keeps it.
  std::string token;
  /// Files and folders that the engine syncs before it writes the checkpoint.
  std::vector<std::string> to_sync;
  /// What it takes up until committed. The job stops reading while too much is waiting.
  std::int64_t bytes = 0;
};

/// A Prepared whose checkpoint is durable.
struct Committable {
  std::string step;
  Epoch epoch = 0;
  std::string token;
};

struct SinkContext {
  Disk* disk;
  std::string step;
  /// Random, and the same across restarts. With `step`, it keys the sink's record of its progress.
  std::string run_id;
  /// A folder in the state folder for this sink alone. It may not exist yet.
  std::string staging;
  /// The epoch of the first rows to come. 1 in a new run.
  Epoch next_epoch = 1;
  /// The last epoch that this sink is known to have committed, or 0. A sink whose own record is
  /// behind this, or has reached `next_epoch`, disagrees with the state and must refuse.
  Epoch committed = 0;
  /// What the engine is about to commit again. Anything else that was staged must be deleted.
  std::vector<Committable> pending;
  /// What a bounded job reads upstream of this sink. In a new run, a sink that appends throws
  /// PipelineError if it has taken any of them before.
  std::vector<Input> inputs;
  /// It holds the pipeline's dead letters, which never make a rerun refuse.
  bool dead_letters = false;
  int threads = 1;
  /// What each Destination may use.
  std::int64_t memory = 0;
};

/// Rows that a commit replaced or removed, for the ledger.
struct CommitCount {
  std::string step;
  std::string name;
  std::int64_t amount = 0;
};

/// A decision about an epoch that must be durable before the epoch is committed, such as which of
/// its rows to leave out because the target will not take them.
struct Amendment {
  /// With the token that replaces its old one.
  Committable epoch;
  /// These become dead letters, in the same checkpoint that keeps the new token.
  Batch rows;
  std::vector<Rejection> rejections;
};

/// Thrown by commit(), which is called again, with the new tokens, once a checkpoint has them.
struct NeedsAmending : std::exception {
  explicit NeedsAmending(std::vector<Amendment> needed, std::size_t done = 0)
      : amendments(std::move(needed)), committed(done) {}

  std::vector<Amendment> amendments;
  /// How many of the epochs, from the first, are committed all the same. Without this, a job in
  /// which every epoch needs amending would never be rid of one.
  std::size_t committed;
};

/// What one or more sinks commit to, such as a database. One background thread calls it.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Shows these to readers, each whole or not at all, in order. After a crash it is called again
  /// with what it may already have done, which must change nothing. Throwing Unavailable makes the
  /// job wait, say why, and call again.
  virtual std::vector<CommitCount> commit(std::span<const Committable> epochs) = 0;

  /// There has been nothing to commit for a while, or the job is ending: let go of locks.
  virtual void rest() {}
};

/// Where rows go, exactly once: write() and prepare() stage them, the checkpoint makes that
/// durable, and the Destination commits. Making a sink touches nothing, since `check` makes them.
class Sink {
 public:
  virtual ~Sink() = default;

  /// A later row replaces an earlier one with the same key, and a retraction deletes it.
  virtual bool has_key() const { return false; }
  struct Upsert {
    std::vector<std::string> key;
    /// Of two rows with one key, the greater wins rather than the later.
    bool is_ordered = false;
  };
  /// How a table with a key chooses its rows.
  virtual Upsert upsert() const { return {}; }
  /// Its target may refuse single rows: see Amendment.
  virtual bool can_reject() const { return false; }
  /// Where and how it writes, in words. An edit to this is refused while commits are pending.
  virtual std::string describe() const = 0;

  /// Checks the target and cleans up, but shows readers no change. It may throw Unavailable.
  virtual void open(const SinkContext& context) = 0;
  /// Sinks that share a Destination commit together. Called after open().
  virtual Destination& destination() = 0;

  /// The part of writing that needs no order, such as formatting. All threads call it at once.
  /// It returns one row for each row that it was given.
  virtual Batch encode(const Batch& batch) const { return batch.dense(); }
  /// Takes what encode() returned, in the order of the source, on one thread at a time.
  virtual void write(const Batch& encoded) = 0;
  /// No more rows will come in this run. A last prepare() follows.
  virtual void end_input() {}
  /// Ends the epoch without syncing. Nothing means that there is nothing to commit.
  virtual std::optional<Prepared> prepare(Epoch epoch) = 0;
};

}  // namespace millrace
