#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "millrace/testing.h"

namespace millrace::stateful_test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Text = std::string;

struct Click {
  Text user;
  int amount = 0;
};

Text seconds_of(Timestamp time) { return std::to_string(time.time_since_epoch() / 1s); }

struct TwoTimers {
  struct State {
    EventTimer a;
    EventTimer b;
  };
  bool b_clears_a = false;

  static void process(const Click&, State& state) {
    state.a.set(at(50s));
    state.b.set(at(10s));
  }
  void on_timer(const Text&, State& state, Context& context, Emitter<Text>& out) const {
    out.emit((state.a.firing() ? "A" : "B") + seconds_of(context.event_time()));
    if (!state.b.firing()) return;
    if (context.event_time() < at(30s)) state.b.set_after(10s);
    if (b_clears_a) state.a.clear();
  }
};

std::vector<Text> firings_of(TwoTimers timers) {
  TestPipeline pipeline;
  const auto& fired = pipeline.collect(
      pipeline | TestStream<Click>().add(at(0s), {"a"}).advance_watermark(at(100s)) |
      Stateful(&Click::user, timers));
  pipeline.run();
  return fired;
}

TEST(Timers, FireInTimeOrderEvenWhenSetDuringOneAdvance) {
  EXPECT_THAT(firings_of({}), ElementsAre("B10", "B20", "B30", "A50"));
}

TEST(Timers, OneClearedByAnotherNeverFiresThoughItWasDue) {
  EXPECT_THAT(firings_of({.b_clears_a = true}), ElementsAre("B10", "B20", "B30"));
}

struct Batcher {
  struct State {
    CombiningState<Sum<int>> total;
    ProcessingTimer flush;
  };

  static void process(const Click& click, State& state) {
    state.total.add(click.amount);
    if (state.flush.empty()) state.flush.set_after(10s);
  }
  static void on_timer(const Text&, State& state, Emitter<std::int64_t>& out) {
    out.emit(state.total.read());
    state.total.clear();
  }
};

TEST(Timers, AClockTimerFiresByTheClockAndAtTheEnd) {
  TestPipeline pipeline;
  const auto clicks = TestStream<Click>()
                          .add(at(1s), {"a", 1})
                          .advance_processing_time(9s)
                          .add(at(2s), {"a", 2})
                          .advance_processing_time(1s)
                          .add(at(3s), {"a", 4});
  const auto& totals = pipeline.collect(pipeline | clicks | Stateful(&Click::user, Batcher{}));
  pipeline.run();
  EXPECT_THAT(totals, ElementsAre(3, 4));
}

TEST(Timers, AClockTimerHoldsTheWatermarkSoThatItsOutputIsOnTime) {
  TestPipeline pipeline;
  const auto clicks = TestStream<Click>()
                          .add(at(1s), {"a", 5})
                          .advance_watermark(at(1h))
                          .advance_processing_time(10s);
  pipeline.expect(pipeline | clicks | Stateful(&Click::user, Batcher{}) |
                      WindowInto{fixed_windows(1min)} | CombineGlobally(Sum<std::int64_t>{}),
                  {5});
  pipeline.run();
}

struct PerWindow {
  struct State {
    ValueState<int> total;
  };

  static void process(const Click& click, State& state) {
    state.total.write(state.total.read().value_or(0) + click.amount);
  }
  static void on_expiry(const Text& user, State& state, Context& context, Emitter<Text>& out) {
    out.emit(user + seconds_of(context.window().start) + "=" + std::to_string(*state.total.read()));
  }
};

TEST(State, BelongsToAKeyAndAWindowAndExpiresWithIt) {
  TestPipeline pipeline;
  const auto clicks = TestStream<Click>()
                          .add(at(10s), {"a", 1})
                          .add(at(11s), {"b", 2})
                          .add(at(70s), {"a", 4})
                          .advance_watermark(at(80s))
                          .add(at(20s), {"a", 8})
                          .advance_watermark(at(90s))
                          .add(at(30s), {"a", 16});
  pipeline.expect(pipeline | clicks | WindowInto{fixed_windows(60s).with_allowed_lateness(30s)} |
                      Stateful(&Click::user, PerWindow{}),
                  {"a0=9", "b0=2", "a60=4"});
  pipeline.expect_dead_letters(1);
  EXPECT_EQ(pipeline.run()[0].kind, "late");
}

TEST(State, AnElementCountsInEachOfItsSlidingWindows) {
  TestPipeline pipeline;
  pipeline.expect(pipeline | TestStream<Click>().add(at(70s), {"a", 1}).add(at(100s), {"a", 2}) |
                      WindowInto{sliding_windows(60s, 30s)} | Stateful(&Click::user, PerWindow{}),
                  {"a30=1", "a60=3", "a90=2"});
  pipeline.run();
}

TEST(State, IsRefusedForSessionsAndForAKeyOfAnotherType) {
  TestPipeline pipeline;
  const auto clicks = pipeline | TestStream<Click>();
  EXPECT_THAT(
      [&] { clicks | WindowInto{session_windows(1s)} | Stateful(&Click::user, PerWindow{}); },
      testing::ThrowsMessage<PipelineError>(HasSubstr("session windows")));
  EXPECT_THAT(
      [&] { clicks | "Sums" >> Stateful(&Click::amount, PerWindow{}); },
      testing::ThrowsMessage<PipelineError>(HasSubstr("`Sums`: the field `amount` is INT64")));
}

struct FailingTimer {
  struct State {
    ValueState<int> amount;
    EventTimer timer;
  };

  static void process(const Click& click, State& state, Emitter<int>& out) {
    out.emit(state.amount.read().value_or(0));
    state.amount.write(click.amount);
    if (click.amount == 1) state.timer.set_after(1s);
  }
  static std::expected<void, Text> on_timer(const Text&, State& state, Emitter<int>& out) {
    state.amount.write(99);
    out.emit(99);
    return std::unexpected("no");
  }
};

TEST(Failure, OfATimerIsADeadLetterThatChangesNothing) {
  TestPipeline pipeline;
  const auto clicks =
      TestStream<Click>().add(at(0s), {"a", 1}).advance_watermark(at(5s)).add(at(6s), {"a", 2});
  pipeline.expect(pipeline | clicks | Stateful(&Click::user, FailingTimer{}), {0, 1});
  pipeline.expect_dead_letters(1);
  EXPECT_EQ(pipeline.run()[0].reason, "in `timer`: no");
}

/// Changes every kind of state at random, and may then fail.
struct Edit {
  int key = 0;
  int action = 0;
  int number = 0;
  bool fails = false;
};

struct Contents {
  std::vector<int> bag;
  std::vector<KV<int, Text>> map;
  std::vector<int> set;
  std::vector<int> list;
  int value = 0;

  bool operator==(const Contents&) const = default;
};

struct Editor {
  struct State {
    BagState<int> bag;
    MapState<int, Text> map;
    SetState<int> set;
    OrderedListState<int> list;
    ValueState<int> value;
  };

  static void process(const Edit& edit, State& state) {
    const int number = edit.number;
    if (edit.action == 0) {
      state.bag.clear();
      state.map.clear();
      state.list.clear_range(at(0s), at(10s));
    } else if (edit.action % 4 == 0) {
      state.map.remove(number);
      state.set.remove(number);
    }
    if (edit.action % 4 != 0) {
      state.bag.add(number);
      state.map.put(number, std::to_string(edit.action));
      state.set.add(number);
      state.list.add(at(1s * (number % 20)), number);
    }
    state.value.write(state.value.read().value_or(0) + state.map.size() + state.set.contains(7));
    if (edit.fails) throw std::runtime_error("on purpose");
  }

  static void on_expiry(int key, State& state, Emitter<KV<int, Contents>>& out) {
    Contents found{state.bag.read(), state.map.read(), state.set.read(), {}, *state.value.read()};
    std::ranges::sort(found.map, {}, &KV<int, Text>::key);
    std::ranges::sort(found.set);
    for (const auto& item : state.list.read()) found.list.push_back(item.value);
    out.emit({key, found});
  }
};

Contents model_of(const std::vector<Edit>& edits, int key) {
  Contents model;
  std::map<int, Text> map;
  std::set<int> set;
  for (const auto [edited, action, number, fails] : edits) {
    if (edited != key || fails) continue;
    if (action == 0) {
      model.bag.clear();
      map.clear();
      std::erase_if(model.list, [](int item) { return item % 20 < 10; });
    } else if (action % 4 == 0) {
      map.erase(number);
      set.erase(number);
    } else {
      model.bag.push_back(number);
      map[number] = std::to_string(action);
      set.insert(number);
      model.list.push_back(number);
    }
    model.value += static_cast<int>(map.size() + set.count(7));
  }
  for (const auto& [number, text] : map) model.map.push_back({number, text});
  model.set.assign(set.begin(), set.end());
  std::ranges::stable_sort(model.list, {}, [](int item) { return item % 20; });
  return model;
}

TEST(Failure, LeavesEveryKindOfStateAsItWas) {
  for (int seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::vector<Edit> edits(6000);
    for (Edit& edit : edits) edit = {below(2), below(400), below(500), below(4) == 0};

    TestPipeline pipeline;
    pipeline.expect(pipeline | Create{edits} | Stateful(&Edit::key, Editor{}),
                    {{0, model_of(edits, 0)}, {1, model_of(edits, 1)}});
    pipeline.expect_dead_letters(std::ranges::count(edits, true, &Edit::fails));
    EXPECT_NO_THROW(pipeline.run()) << "seed " << seed;
  }
}

struct Part {
  Text parcel;
  int number = 0;
  int of = 0;
};

TEST(BuildEntities, HandsOverCompleteOnesInEventOrderAndTimesOutTheRest) {
  TestPipeline pipeline;
  const auto parts = TestStream<Part>()
                         .add(at(2s), {"p", 2, 2})
                         .add(at(2s), {"p", 2, 2})
                         .add(at(3s), {"q", 1, 2})
                         .add(at(1s), {"p", 1, 2})
                         .add(at(1s), {"p", 1, 2})
                         .advance_watermark(at(2min));
  const auto parcels =
      pipeline | parts |
      BuildEntities({.key = &Part::parcel, .timeout = 1min}, [](std::span<const Part> so_far) {
        return std::ssize(so_far) == so_far.front().of;
      });
  pipeline.expect(parcels, {{{{"p", 1, 2}, {"p", 2, 2}}}});
  pipeline.expect_dead_letters(1);
  EXPECT_THAT(pipeline.run()[0].reason, HasSubstr("timed out incomplete"));
}

}  // namespace millrace::stateful_test
