#pragma once

// Highest bid: in each 10 seconds, with any that tie.

#include <vector>

#include "events.h"

namespace nexmark::q7 {

struct Bid {
  std::int64_t auction = 0;
  std::int64_t bidder = 0;
  std::int64_t price = 0;
  std::string extra;
};
struct Event {
  std::int64_t date_time = 0;
  std::optional<Bid> bid;
};

struct HighestBids {
  using Input = Event;
  using Accumulator = std::vector<Event>;

  static std::int64_t price(const Event& event) { return event.bid ? event.bid->price : 0; }

  static void add(Accumulator& highest, const Event& event) noexcept {
    if (!event.bid) return;
    if (!highest.empty() && price(event) > price(highest.front())) highest.clear();
    if (highest.empty() || price(event) == price(highest.front())) highest.push_back(event);
  }
  static void merge(Accumulator& highest, const Accumulator& other) {
    for (const Event& event : other) add(highest, event);
  }
  static Accumulator extract(const Accumulator& highest) { return highest; }
};

inline PCollection<Row> build(const Pipeline& pipeline, const std::string& input) {
  return (read_events<Event>(pipeline, input) | WindowInto{fixed_windows(10s)} |
          CombineGlobally{HighestBids{}} | FlatMap([](std::vector<Event> ties) { return ties; }))
      .as<Row>();
}

}  // namespace nexmark::q7
