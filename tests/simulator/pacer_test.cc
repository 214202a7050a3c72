#include "engine/pacer.h"

#include <gtest/gtest.h>

#include "base/units.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// How long after a checkpoint that rewrote `bytes` the next one comes.
Duration gap_after(std::int64_t bytes, bool may_stretch, bool catches_up = false) {
  const JobOptions options{.threads = 2, .may_stretch_interval = may_stretch};
  Pacer pacer(options, 1ms);
  pacer.start(1, false, Timestamp{});
  const Timestamp first{1s};
  Round checkpoint = pacer.next(first, true, true).value();
  checkpoint.turns.emplace_back().shards.emplace_back().journals.push_back(
      {.recurring_bytes = bytes});
  pacer.retired(checkpoint);
  pacer.checkpoint_written();

  Round read;
  read.turns.emplace_back().yield.account.in = 1;
  pacer.retired(read);
  if (catches_up) pacer.polled(Graph{}, Round{.now = first});
  Duration gap{};
  while (pacer.next(first + gap, true, true).value().purpose != Round::Purpose::checkpoint) {
    gap += 100ms;
  }
  return gap;
}

TEST(Pacer, PutsOffCheckpointsOnlyWhileBehindWithMuchToRewrite) {
  EXPECT_EQ(gap_after(15 * kMiB, true), 1s);
  EXPECT_EQ(gap_after(48 * kMiB, true), 4s);
  EXPECT_EQ(gap_after(kGiB, true), 10s);
  EXPECT_EQ(gap_after(kGiB, false), 1s);
  EXPECT_EQ(gap_after(kGiB, true, /*catches_up=*/true), 1s);
}

}  // namespace
}  // namespace millrace
