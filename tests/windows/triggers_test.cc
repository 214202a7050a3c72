#include <gmock/gmock.h>

#include "tests/windows/scenario.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Scenario minutes(const Trigger& trigger) {
  return Scenario(fixed_windows(60s).triggered_by(trigger));
}

TEST(Lateness, ALateRowCorrectsItsWindowUntilItExpires) {
  Scenario scenario(fixed_windows(60s).with_allowed_lateness(30s));
  const auto outcome =
      scenario.input({10}).watermark(70).input({20}).watermark(100).input({30}).play();
  EXPECT_THAT(outcome.lines(),
              ElementsAre("1: [0,60) on_time #0 {10}", "2: [0,60) late #1 {10, 20}"));
  EXPECT_EQ(outcome.late, 1);
}

TEST(Lateness, TheLastPaneComesAtExpiryIfAnythingReadsIt) {
  Scenario scenario(fixed_windows(60s).with_allowed_lateness(30s));
  scenario.read_last_pane().input({10}).watermark(60).watermark(89).watermark(90);
  EXPECT_THAT(scenario.play().lines(),
              ElementsAre("1: [0,60) on_time #0 {10}", "3: [0,60) late #1 last {10}"));
}

TEST(Lateness, AWindowWhoseFirstRowIsLateHasNoPaneOnTime) {
  Scenario scenario(fixed_windows(60s).with_allowed_lateness(30s));
  EXPECT_THAT(scenario.watermark(70).input({10}).play().lines(),
              ElementsAre("1: [0,60) late #0 {10}"));
}

TEST(Lateness, ARowCountsInThoseOfItsSlidingWindowsThatAreOpen) {
  Scenario scenario(sliding_windows(20s, 10s));
  const auto outcome = scenario.input({11}).watermark(20).input({12, 1}).play();
  EXPECT_THAT(outcome.lines(),
              ElementsAre("1: [0,20) on_time #0 last {11}", "3: [10,30) on_time #0 last {11, 12}"));
  EXPECT_EQ(outcome.late, 1);
}

TEST(Sessions, ARowThatJoinsTwoSessionsRetractsBoth) {
  Scenario scenario(session_windows(10s).with_allowed_lateness(60s));
  EXPECT_THAT(scenario.input({0, 18}).watermark(30).input({9}).play().lines(),
              ElementsAre("1: [0,10) on_time #0 {0}", "1: [18,28) on_time #0 {18}",
                          "2: [0,10) retracts #0 {0}", "2: [18,28) retracts #0 {18}",
                          "2: [0,28) late #0 {0, 9, 18}"));
}

TEST(Sessions, ASessionThatGrowsPastTheWatermarkWaitsForItAgain) {
  Scenario scenario(session_windows(10s).with_allowed_lateness(60s));
  EXPECT_THAT(scenario.input({0}).watermark(12).input({9}).watermark(19).play().lines(),
              ElementsAre("1: [0,10) on_time #0 {0}", "3: [0,10) retracts #0 {0}",
                          "3: [0,19) on_time #0 {0, 9}"));
}

TEST(Sessions, CountsAddUpWhenSessionsMerge) {
  Scenario scenario(session_windows(10s).triggered_by(repeatedly(after_count(3))));
  EXPECT_THAT(scenario.input({0, 18}).input({9}).play().lines(),
              ElementsAre("1: [0,28) early #0 {0, 9, 18}"));
}

TEST(Triggers, AFinishedTriggerTurnsRowsAway) {
  const auto outcome = minutes(after_count(2)).input({1, 2, 3}).play();
  EXPECT_THAT(outcome.lines(), ElementsAre("0: [0,60) early #0 last {1, 2}"));
  EXPECT_EQ(outcome.late, 1);
}

TEST(Triggers, TheClockRunsFromAPanesFirstRow) {
  Scenario scenario = minutes(after_watermark().with_early_firings(after_processing_time(10s)));
  scenario.input({1}).wait(9s).input({2}).wait(1s).wait(1min).input({3}).wait(9s).wait(1s);
  EXPECT_THAT(scenario.play().lines(),
              ElementsAre("3: [0,60) early #0 {1, 2}", "7: [0,60) early #1 {1, 2, 3}",
                          "8: [0,60) on_time #2 last {1, 2, 3}"));
}

TEST(Triggers, FirstFiresOnWhicheverComesSooner) {
  Scenario scenario = minutes(repeatedly(after_first(after_count(2), after_processing_time(10s))));
  EXPECT_THAT(scenario.input({1, 2}).wait(10s).input({3}).wait(10s).play().lines(),
              ElementsAre("0: [0,60) early #0 {1, 2}", "3: [0,60) early #1 {1, 2, 3}"));
}

TEST(Triggers, AllWaitsForEveryPart) {
  Scenario scenario = minutes(repeatedly(after_all(after_count(2), after_processing_time(10s))));
  scenario.input({1}).wait(10s).input({2}).input({3, 4}).wait(10s);
  EXPECT_THAT(scenario.play().lines(),
              ElementsAre("2: [0,60) early #0 {1, 2}", "4: [0,60) early #1 {1, 2, 3, 4}"));
}

TEST(Triggers, EachRunsItsPartsInTurn) {
  Scenario scenario = minutes(after_each(after_count(1), after_count(2), after_watermark()));
  EXPECT_THAT(scenario.input({1, 2, 3, 4}).watermark(60).play().lines(),
              ElementsAre("0: [0,60) early #0 {1}", "0: [0,60) early #1 {1, 2, 3}",
                          "1: [0,60) on_time #2 last {1, 2, 3, 4}"));
}

TEST(Triggers, OrFinallyEndsARepeatingTrigger) {
  const Trigger trigger = repeatedly(after_count(2)).or_finally(after_count(3));
  const auto outcome = minutes(trigger).input({1, 2, 3, 4}).play();
  EXPECT_THAT(outcome.lines(),
              ElementsAre("0: [0,60) early #0 {1, 2}", "0: [0,60) early #1 last {1, 2, 3}"));
  EXPECT_EQ(outcome.late, 1);
}

TEST(Triggers, AGlobalWindowDiscardsAndFlushesAtTheEnd) {
  Scenario scenario(global_window().triggered_by(repeatedly(after_count(2))).discarding_panes());
  EXPECT_THAT(scenario.input({1, 2, 3}).play().lines(),
              ElementsAre("0: global early #0 {1, 2}", "1: global on_time #1 last {3}"));
}

}  // namespace
}  // namespace millrace
