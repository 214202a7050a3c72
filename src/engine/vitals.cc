#include "engine/vitals.h"

#include <algorithm>

#include "engine/round.h"

namespace millrace {

void Vitals::observe(const Round& round) {
  last_round_at = round.now;
  for (std::size_t id = 0; id < steps.size(); ++id) {
    const Turn& turn = round.turns[id];
    Step& step = steps[id];
    step.busy += turn.busy;
    for (const Turn::Shard& shard : turn.shards) step.busy += shard.busy;
    if (round.purpose == Round::Purpose::checkpoint) continue;

    step.watermark = turn.yield.progress.watermark;
    step.next_due = kNever;
    for (const Turn::Shard& shard : turn.shards) {
      step.next_due = std::min(step.next_due, shard.next_due);
    }
    const bool polled = round.purpose == Round::Purpose::read && turn.received.empty();
    if (!polled) continue;

    const Backlog& backlog = turn.backlog;
    step.bytes_left = backlog.bytes_left;
    step.waiting_for = backlog.waiting_for;
    if (backlog.ready.empty() && !backlog.wants_checkpoint) step.caught_up_at = round.now;
  }
}

void Vitals::checkpointed(Duration took) {
  ++checkpoints;
  // The clock may have been set back meanwhile.
  last_checkpoint = std::max(took, Duration{0});
  checkpointing += last_checkpoint;
}

}  // namespace millrace
