#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/source.h"
#include "tests/simulator/dice.h"

namespace millrace::simulator {

struct Event {
  std::int64_t id;
  std::optional<std::int64_t> key;
  /// Random, so that a sum tells which events went into it.
  std::int64_t value;
  Timestamp time;
  bool malformed = false;
};

/// A source's events, by partition.
using Feed = std::vector<std::vector<Event>>;

/// Gives `id`, `key`, `value` and `time` in chunks of any size. A record's raw bytes are its value.
std::unique_ptr<Source> make_event_source(const Feed& feed, bool bounded, Dice& dice);

}  // namespace millrace::simulator
