#include "engine/pacer.h"

#include <algorithm>

#include "base/units.h"

namespace millrace {

using Purpose = Round::Purpose;

namespace {

/// A thread that journals this much in an interval spends about a fiftieth of a second on it.
constexpr std::int64_t kAffordableBytes = 8 * kMiB;
constexpr std::int64_t kMostSkippedIntervals = 9;

std::int64_t recurring_bytes_of(const Round& checkpoint) {
  std::int64_t bytes = 0;
  for (const Turn& turn : checkpoint.turns) {
    for (const Turn::Shard& shard : turn.shards) {
      for (const ExtendedJournal& each : shard.journals) bytes += each.recurring_bytes;
    }
  }
  return bytes;
}

}  // namespace

void Pacer::start(Epoch next_epoch, bool ended, Timestamp now) {
  epoch_ = next_epoch;
  ended_ = ended;
  closed_ = ended && !options_.retry_only;
  // The first round of a resumed job tells its operators where the watermark stood.
  timers_behind_ = next_epoch > 1;
  next_poll_ = now;
  next_checkpoint_ = now + options_.checkpoint_interval;
}

std::optional<Round> Pacer::next(Timestamp now, bool idle, bool may_read) {
  if (demanded_ && !checkpointing_) return checkpoint(now);
  if (closed_) return std::nullopt;
  if ((ended_ && !options_.retry_only) || settled_ || stopping_) {
    if (checkpointing_ || !idle) return std::nullopt;
    closed_ = true;
    return checkpoint(now);
  }
  // A clock that is set back must not put these off.
  next_checkpoint_ = std::min(next_checkpoint_, now + options_.checkpoint_interval);
  next_poll_ = std::min(next_poll_, now + longest_nap_);

  const bool is_due = unsaved_ && now >= next_checkpoint_ + stretch_ && options_.replay == nullptr;
  if (is_due && !checkpointing_) return checkpoint(now);
  if (!may_read) {
    next_poll_ = now + longest_nap_;
    return std::nullopt;
  }
  if (ending_ || caught_up_) {
    if (!idle && !timers_behind_) return std::nullopt;
    return Round{.purpose = ending_ ? Purpose::end : Purpose::catch_up, .now = now};
  }
  if (std::exchange(tick_demanded_, false) || timers_behind_) {
    return Round{.purpose = Purpose::tick, .now = now};
  }
  if (options_.retry_only) next_poll_ = now + longest_nap_;
  if (now < next_poll_) return std::nullopt;
  return Round{.purpose = Purpose::read, .now = now, .draining = draining_};
}

Epoch Pacer::cover_rounds() {
  if (closed_) return epoch_ - 1;
  demanded_ = true;
  return epoch_;
}

Round Pacer::checkpoint(Timestamp now) {
  checkpointing_ = true;
  demanded_ = false;
  next_checkpoint_ = now + options_.checkpoint_interval;
  return {.purpose = Purpose::checkpoint, .now = now, .epoch = epoch_++, .is_final = ended_};
}

void Pacer::polled(const Graph& graph, const Round& round) {
  if (round.purpose != Purpose::read) return;
  bool finished = true;
  bool backlog = false;
  for (std::size_t id = 0; id < round.turns.size(); ++id) {
    const auto* read = std::get_if<Step::Read>(&graph.steps()[id].work);
    if (read == nullptr) continue;
    const Backlog& seen = round.turns[id].backlog;
    finished &= seen.finished;
    demanded_ |= seen.wants_checkpoint && !checkpointing_ && options_.replay == nullptr;
    backlog |= !seen.ready.empty() || seen.unopened || (read->source->bounded() && !seen.finished);
  }
  ending_ |= finished;
  // A job that keeps up has time to spare, and rows that someone is waiting for.
  if (!backlog) stretch_ = {};
  caught_up_ = options_.catch_up && !backlog && !draining_;
  // One empty poll is often just the end of a file, so only the second starts a nap.
  next_poll_ = round.now + (round.reading ? Duration{0} : nap_);
  nap_ = round.reading ? Duration{0} : std::min(2 * nap_ + Duration{500}, longest_nap_);
}

void Pacer::retired(const Round& round) {
  if (round.purpose == Purpose::checkpoint) {
    unsaved_ = false;
    if (!options_.may_stretch_interval) return;
    const std::int64_t intervals =
        recurring_bytes_of(round) / (kAffordableBytes * options_.threads);
    stretch_ = std::min(intervals, kMostSkippedIntervals) * options_.checkpoint_interval;
    return;
  }
  timers_behind_ = false;
  for (const Turn& turn : round.turns) {
    const Account& account = turn.yield.account;
    timers_behind_ |= turn.yield.progress.unfinished;
    unsaved_ |= account.in > 0 || account.verdicts.held != 0;
  }
  ended_ |= round.purpose == Purpose::end && !timers_behind_;
  settled_ |= round.purpose == Purpose::catch_up && !timers_behind_ && !ending_;
}

Phase Pacer::phase() const {
  if (done()) return ended_ ? Phase::finished : Phase::stopped;
  if (stopping_) return Phase::stopping;
  return draining_ ? Phase::draining : Phase::running;
}

}  // namespace millrace
