// To replay one seed: MILLRACE_SEEDS=123 build/bin/test-simulator
// --gtest_filter='*.EndsAsTheModel*' To search further: MILLRACE_SEEDS=0-100000, likewise.

#include <cstdlib>
#include <string>

#include <gmock/gmock.h>

#include "tests/simulator/model.h"
#include "tests/simulator/simulation.h"

namespace millrace::simulator {
namespace {

using testing::ContainerEq;

std::pair<std::uint64_t, std::uint64_t> seeds() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const char* chosen = std::getenv("MILLRACE_SEEDS");
  const std::string range = chosen != nullptr ? chosen : "0-499";
  return {std::stoull(range), std::stoull(range.substr(range.find('-') + 1))};
}

TEST(Simulator, EndsAsTheModelDoes) {
  for (auto [seed, last] = seeds(); seed <= last && !HasFailure(); ++seed) {
    Simulation simulation(seed);
    const Scenario& scenario = simulation.scenario();
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + scenario.describe());
    JobStatus status;
    Outcome actual;
    ASSERT_NO_THROW(status = simulation.run());
    ASSERT_NO_THROW(actual = observe(scenario, simulation.warehouse()));

    const Outcome expected = predict(scenario, simulation.warehouse());
    EXPECT_THAT(actual.events, ContainerEq(expected.events));
    EXPECT_THAT(actual.dead_letters, ContainerEq(expected.dead_letters));
    EXPECT_THAT(actual.groups, ContainerEq(expected.groups));

    std::int64_t records = 0;
    for (const Feed& feed : scenario.feeds) {
      for (const auto& partition : feed) records += std::ssize(partition);
    }
    EXPECT_EQ(status.ledger.read(), records);
    EXPECT_EQ(status.ledger.lines.back().account.in, std::ssize(expected.dead_letters));
    for (const Ledger::Line& line : status.ledger.lines) {
      if (line.step != "Group") continue;
      EXPECT_EQ(line.account.verdicts.held, 0) << "windows are left open";
    }
  }
}

TEST(Simulator, ReachesRestartsAndTheDiskTier) {
  int restarts = 0;
  int spills = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Simulation simulation(seed);
    simulation.run();
    restarts += simulation.restarts();
    spills += simulation.used_disk_tier() ? 1 : 0;
  }
  EXPECT_GT(restarts, 80);
  EXPECT_GT(spills, 10);
}

TEST(Simulator, ReplaysASeedExactly) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Simulation first(seed);
    Simulation second(seed);
    EXPECT_EQ(first.run().checkpointed, second.run().checkpointed);
    EXPECT_EQ(first.restarts(), second.restarts());
    EXPECT_EQ(first.warehouse().results.rows, second.warehouse().results.rows);
    EXPECT_EQ(first.warehouse().dead_letters.rows, second.warehouse().dead_letters.rows);
  }
}

bool goes_wrong(std::uint64_t seed, Sabotage sabotage) {
  Simulation simulation(seed, sabotage);
  try {
    simulation.run();
    return observe(simulation.scenario(), simulation.warehouse()) !=
           predict(simulation.scenario(), simulation.warehouse());
  } catch (const std::runtime_error&) {
    return true;
  }
}

TEST(Simulator, CatchesEachBreachOfTheCommitOrder) {
  for (const Sabotage sabotage :
       {Sabotage::commit_before_checkpoint, Sabotage::commit_before_checkpoint_is_durable,
        Sabotage::checkpoint_before_rows_are_durable}) {
    std::uint64_t seed = 0;
    while (seed < 100 && !goes_wrong(seed, sabotage)) ++seed;
    EXPECT_LT(seed, 100) << "sabotage " << static_cast<int>(sabotage) << " went unnoticed";
    EXPECT_FALSE(goes_wrong(seed, Sabotage::none));
  }
}

}  // namespace
}  // namespace millrace::simulator
