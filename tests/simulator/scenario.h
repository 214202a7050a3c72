#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "millrace/windowing.h"
#include "tests/simulator/event_source.h"
#include "tests/simulator/table_sink.h"

namespace millrace::simulator {

/// Where a scenario's pipeline writes.
struct Warehouse {
  /// Every event that reaches the grouping.
  Table events{.picky = true};
  Table results;
  Table dead_letters;
};

/// A random pipeline and its input: read, perhaps deduplicate, window, group, write.
struct Scenario {
  enum class Grouping : std::uint8_t { combine, combine_twice, group, co_group, join };

  explicit Scenario(Dice& dice);

  Graph graph(Warehouse& warehouse, Dice& dice, Sabotage sabotage) const;
  std::string describe() const;

  Grouping grouping;
  Windowing windowing;
  /// The trigger can finish before its window closes, and then turns rows away.
  bool finishes_early = false;
  /// For a join: whether each input's unmatched rows are kept.
  std::vector<bool> outer;

  bool bounded;
  std::optional<Duration> max_delay;
  bool deduplicates;
  std::optional<Duration> within;
  std::vector<Feed> feeds;
};

}  // namespace millrace::simulator
