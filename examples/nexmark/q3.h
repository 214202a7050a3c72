#pragma once

// Local item suggestion: who in Oregon, Idaho or California is selling in category 10?

#include "events.h"

namespace nexmark::q3 {

struct Person {
  std::int64_t id = 0;
  std::string name;
  std::string city;
  std::string state;
};
struct Auction {
  std::int64_t id = 0;
  std::int64_t seller = 0;
  std::int64_t category = 0;
};
struct Event {
  std::int64_t date_time = 0;
  std::optional<Person> person;
  std::optional<Auction> auction;
};
struct Suggestion {
  std::string name;
  std::string city;
  std::string state;
  std::int64_t auction = 0;
};
using BySeller = KV<std::int64_t, Event>;

inline void keep_local(const Event& event, Emitter<BySeller>& out) {
  if (event.auction && event.auction->category == 10) out.emit({event.auction->seller, event});
  if (!event.person) return;
  const std::string& state = event.person->state;
  if (state == "OR" || state == "ID" || state == "CA") out.emit({event.person->id, event});
}

/// Emits each pair as soon as it has both halves, whichever comes first.
struct JoinSellers {
  struct State {
    ValueState<Person> seller;
    BagState<std::int64_t> waiting;
    EventTimer forget;
  };

  static void process(const BySeller& keyed, State& state, Emitter<Suggestion>& out) {
    const auto& [date_time, person, auction] = keyed.value;
    const auto suggest = [&](const Person& seller, std::int64_t id) {
      out.emit({seller.name, seller.city, seller.state, id});
    };
    if (person) {
      state.seller.write(*person);
      for (const std::int64_t id : state.waiting.read()) suggest(*person, id);
      state.waiting.clear();
    }
    if (auction) {
      if (const auto seller = state.seller.read()) {
        suggest(*seller, auction->id);
      } else {
        state.waiting.add(auction->id);
      }
    }
    state.forget.set_after(10min);
  }

  static void on_timer(const std::int64_t&, State& state) {
    state.seller.clear();
    state.waiting.clear();
  }
};

inline PCollection<Row> build(const Pipeline& pipeline, const std::string& input) {
  return (read_events<Event>(pipeline, input) | ParDo(keep_local) |
          "Join" >> Stateful(&BySeller::key, JoinSellers{}))
      .as<Row>();
}

}  // namespace nexmark::q3
