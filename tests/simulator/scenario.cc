#include "tests/simulator/scenario.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "model/windowing_rules.h"
#include "operators/deduplicate/deduplicate.h"
#include "operators/grouping/combine.h"
#include "operators/grouping/group_by_key.h"
#include "operators/grouping/join.h"
#include "operators/grouping/window_into.h"
#include "operators/grouping/windowing_info.h"

namespace millrace::simulator {
namespace {

using namespace std::chrono_literals;
using Grouping = Scenario::Grouping;
using WindowKind = Windowing::Kind;

Duration minutes(Dice& dice, int least, int most) { return dice.between(least, most) * 1min; }

Windowing random_windows(Dice& dice) {
  const Duration offset = dice.one_in(3) ? 1min : 0min;
  const Duration period = minutes(dice, 2, 20);
  switch (dice.below(9)) {
    case 0: return global_window();
    case 1: return calendar_days("Europe/Warsaw");
    case 2:
    case 3: return fixed_windows(minutes(dice, 2, 60)).with_offset(offset);
    case 4: return sliding_windows(period * dice.between(2, 4), period).with_offset(offset);
    case 5: return sliding_windows(minutes(dice, 2, 50), period);
    default: return session_windows(minutes(dice, 1, 20));
  }
}

/// One that fires on rows or by the clock.
Trigger random_trigger(Dice& dice, int depth) {
  const int kind = static_cast<int>(dice.below(depth == 0 ? 2 : 6));
  if (kind == 0) return after_count(dice.between(1, 6));
  if (kind == 1) return after_processing_time(dice.between(1, 2000) * 1ms);
  const Trigger first = random_trigger(dice, depth - 1);
  const Trigger second = random_trigger(dice, depth - 1);
  if (kind == 2) return after_first(first, second);
  if (kind == 3) return after_all(first, second);
  return kind == 4 ? after_each(first, second) : repeatedly(first).or_finally(second);
}

void add_trigger(Scenario& scenario, Dice& dice) {
  Windowing& windowing = scenario.windowing;
  const Trigger first = random_trigger(dice, 2);
  const Trigger second = random_trigger(dice, 1);
  // Where windows overlap or merge, a dead letter does not say which of them turned its row away.
  const bool may_finish = windowing.kind != WindowKind::sliding &&
                          windowing.kind != WindowKind::sessions && scenario.feeds.size() == 1;
  switch (dice.below(may_finish ? 6 : 5)) {
    case 0: break;
    case 1: windowing.trigger = after_watermark().with_early_firings(first); break;
    case 2:
      windowing.trigger = after_watermark().with_early_firings(first).with_late_firings(second);
      break;
    case 3: windowing.trigger = repeatedly(first); break;
    case 4: windowing.trigger = repeatedly(first).or_finally(after_count(1'000'000)); break;
    default: windowing.trigger = first; scenario.finishes_early = true;
  }
  if (windowing.kind != WindowKind::global && dice.one_in(2)) {
    windowing.allowed_lateness = minutes(dice, 1, 60);
  }
  windowing.discards = scenario.grouping != Grouping::join && dice.one_in(4);
}

/// `disorder` bounds how far an event is behind the latest before it in its partition.
Feed random_feed(Dice& dice, std::int64_t partitions, Duration disorder) {
  // The night on which Warsaw's clocks go forward.
  const Timestamp start = std::chrono::sys_days(2026y / 3 / 28) + 20h;
  const std::int64_t keys = dice.among({1, 3, 10, 60});
  Feed feed(partitions);
  for (std::vector<Event>& events : feed) {
    Timestamp latest = start + minutes(dice, 0, 60);
    for (std::int64_t left = dice.below(400 / partitions); left > 0; --left) {
      latest += dice.one_in(50) ? minutes(dice, 0, 600) : minutes(dice, 0, 2);
      Event& event =
          events.emplace_back(dice.below(1LL << 60), dice.below(keys), dice.below(1 << 30));
      event.time =
          latest - (dice.one_in(3) ? minutes(dice, 0, static_cast<int>(disorder / 1min)) : 0s);
      if (dice.one_in(20)) event.key.reset();
      if (dice.one_in(5)) event.id = events[dice.below(std::ssize(events))].id;
      event.malformed = dice.one_in(40);
    }
  }
  return feed;
}

Transform plan(const Scenario& scenario, const std::vector<Shape>& inputs) {
  if (scenario.grouping == Grouping::join) {
    using Fields = std::vector<JoinInput::Field>;
    return plan_join(
        "Group",
        {{inputs[0], "left", {"key"}, scenario.outer[0], Fields{{"key", "key"}, {"left", "value"}}},
         {inputs[1],
          "right",
          {"key"},
          scenario.outer[1],
          Fields{{"key", "key"}, {"right", "value"}}}});
  }
  if (scenario.grouping == Grouping::group || scenario.grouping == Grouping::co_group) {
    std::vector<GroupedInput> grouped{{inputs[0], "lefts", {"key"}, "value"}};
    if (inputs.size() > 1) grouped.push_back({inputs[1], "rights", {"key"}, "value"});
    return plan_group_by_key("Group", grouped);
  }
  return plan_combine(
      inputs[0],
      {"Group", {"key"}, {{"count", CombineFn::count, "value"}, {"sum", CombineFn::sum, "value"}}});
}

}  // namespace

Scenario::Scenario(Dice& dice)
    : grouping(dice.among({Grouping::combine, Grouping::combine, Grouping::combine_twice,
                           Grouping::group, Grouping::co_group, Grouping::join, Grouping::join})),
      windowing(random_windows(dice)),
      outer{dice.one_in(2), dice.one_in(2)},
      bounded(windowing.kind == WindowKind::global || dice.one_in(2)),
      deduplicates(dice.one_in(2)) {
  if (!bounded || !dice.one_in(3)) max_delay = minutes(dice, 0, 20);
  if (dice.one_in(2)) within = minutes(dice, 1, 120);

  feeds.resize(grouping == Grouping::co_group || grouping == Grouping::join ? 2 : 1);
  const std::int64_t partitions = dice.among({1, 1, 2, 5});
  // Which session a straggler joins depends on how the partitions happen to interleave.
  const bool punctual = windowing.kind == WindowKind::sessions && partitions * feeds.size() > 1;
  for (Feed& feed : feeds) {
    feed = random_feed(dice, partitions, punctual ? max_delay.value_or(90min) : 90min);
  }
  if (grouping != Grouping::combine_twice) {
    add_trigger(*this, dice);
  } else if (windowing.kind == WindowKind::sessions) {
    grouping = Grouping::combine;
  }
}

Graph Scenario::graph(Warehouse& warehouse, Dice& dice, Sabotage sabotage) const {
  Graph graph;
  const auto apply = [&](const std::string& name, std::vector<Stream> inputs, Transform step) {
    return Stream{graph.apply(name, name, std::move(inputs), std::move(step))};
  };
  std::vector<Stream> windowed;
  std::vector<Shape> shapes;
  for (const Feed& feed : feeds) {
    const std::string number = std::to_string(windowed.size());
    Stream events = graph.read("Read" + number, "Read", make_event_source(feed, bounded, dice),
                               {.field = "time", .max_delay = max_delay});
    if (deduplicates) {
      events =
          apply("Once" + number, {events}, plan_deduplicate(graph.shape(events), {"id"}, within));
    }
    windowed.push_back(
        apply("Window" + number, {events}, plan_window_into(graph.shape(events), windowing)));
    shapes.push_back(graph.shape(windowed.back()));
  }
  graph.write("Events", "Write", windowed, make_table_sink(warehouse.events, {}, dice, sabotage));

  Stream results = apply("Group", windowed, plan(*this, shapes));
  if (grouping == Grouping::combine_twice) {
    const CombineOptions totals{
        "Total", {}, {{"count", CombineFn::sum, "count"}, {"sum", CombineFn::sum, "sum"}}};
    results = apply("Total", {results}, plan_combine(graph.shape(results), totals));
  }
  std::vector<WindowingField> shown{{"start", "window_start"}, {"end", "window_end"}};
  shown.push_back(windowing.discards ? WindowingField{"pane", "pane_index"}
                                     : WindowingField{"complete", "complete"});
  results = apply("Show", {results}, plan_windowing_info(graph.shape(results), shown));

  std::vector<std::string> key{"start", "end"};
  if (grouping != Grouping::combine_twice) key.emplace_back("key");
  if (grouping == Grouping::join) key.insert(key.end(), {"left", "right"});
  if (windowing.discards) key.clear();
  graph.write("Results", "Write", {results},
              make_table_sink(warehouse.results, field_indices(*graph.shape(results).schema, key),
                              dice, sabotage));
  graph.write_dead_letters("Write", make_table_sink(warehouse.dead_letters, {}, dice, sabotage));
  return graph;
}

std::string Scenario::describe() const {
  return message("grouping {}; {}; {} partitions; max_delay {}; deduplicates {}",
                 std::to_underlying(grouping), millrace::describe(windowing), feeds[0].size(),
                 max_delay ? format_duration(*max_delay) : "none", deduplicates);
}

}  // namespace millrace::simulator
