#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/dead_letters.h"
#include "state/timers.h"

namespace millrace {

enum class Tier : std::uint8_t;

/// What an operator decided about the rows it was given. With those that it rejected, these must
/// add up to the rows that entered the step, and every checkpoint checks that they do.
struct Verdicts {
  std::int64_t accepted = 0;
  std::int64_t filtered = 0;
  std::int64_t duplicate = 0;
  /// The change in what the step still holds: open windows, waiting entities, remembered keys.
  std::int64_t held = 0;
};

/// Where an operator's results go.
class Output {
 public:
  virtual ~Output() = default;

  virtual void emit(Batch batch, int port) = 0;
  void emit(Batch batch) { emit(std::move(batch), 0); }

  /// Makes dead letters of rows. To reject what it accepted earlier, an operator takes it off
  /// `accepted`.
  virtual void reject(const Batch& batch, std::vector<Rejection> rejections) = 0;

  virtual Verdicts& verdicts() = 0;
  /// Adds to a named count in the step's line of the ledger.
  virtual void count(const std::string& name, std::int64_t amount) = 0;

  /// The processing time. Operators read no other clock.
  virtual Timestamp now() const = 0;
};

/// How far an operator got with its timers.
struct Progress {
  /// It will emit nothing more that is on time and earlier than this.
  Timestamp watermark;
  /// It stopped early to bound its output, and wants another turn.
  bool unfinished = false;
};

/// One piece of state, for `millrace state`.
struct StateEntry {
  std::string key_json;
  std::string state_json;
  Due due;
  Tier tier;
};

/// The work of a step. It is synchronous and knows nothing of threads, so any runner can drive
/// it: one thread calls an instance at a time. Whatever must outlive a call is in a StateMap.
class Operator {
 public:
  virtual ~Operator() = default;

  /// `batch` is never empty.
  virtual void process(int input, Batch batch, Output& out) = 0;

  /// Follows every round of batches, even an empty one. `watermark` is the least of the inputs',
  /// and never goes back. At kEndOfTime no more input will come: emit everything. An operator stops
  /// after about kTimersPerTurn timers, since state moves to disk only between calls.
  virtual Progress advance(Timestamp watermark, Output& /*out*/) { return {watermark}; }

  virtual void inspect(const std::function<void(const StateEntry&)>& /*visit*/) {}
};

inline constexpr int kTimersPerTurn = 8192;

}  // namespace millrace
