#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "checkout.h"

namespace shop {

/// A source of made-up sessions: 28 changes to a cart, a payment and a submit. If `events` is not
/// a multiple of 30, the last session is cut short.
struct MadeUpSessions {
  using Element = Event;
  /// How many events have been made.
  using Position = std::int64_t;
  static constexpr bool kBounded = true;

  std::int64_t events = 0;

  millrace::Supply read(Position& made, millrace::Emitter<Event>& out) const {
    constexpr std::int64_t kShuffledTogether = 100 * kEventsPerSession;
    std::mt19937_64 random(made);
    std::vector<Event> batch;
    for (const auto end = std::min(events, made + kShuffledTogether); made < end; ++made) {
      batch.push_back(make_event(made, random));
    }
    std::ranges::shuffle(batch, random);
    for (const Event& event : batch) out.emit(event);
    return made < events ? millrace::Supply::more : millrace::Supply::finished;
  }

  static Event make_event(std::int64_t number, std::mt19937_64& random) {
    constexpr std::int64_t kOpening = 1'774'000'000'000;
    const std::int64_t step = number % kEventsPerSession;
    Event event{"session-" + std::to_string(number / kEventsPerSession), kOpening + number * 1000};
    if (step == kEventsPerSession - 1) {
      event.type = "SUBMIT_ORDER";
    } else if (step == kEventsPerSession - 2) {
      event.type = "ADD_PAYMENT";
      event.payment_method = random() % 2 == 0 ? "card" : "wallet";
    } else {
      const auto item = static_cast<std::int32_t>(random() % 10);
      event.type = random() % 4 == 0 ? "REMOVE_FROM_CART" : "ADD_TO_CART";
      event.item_id = "sku-" + std::to_string(item);
      event.quantity = 1 + random() % 3;
      event.price_cents = 99 + 100 * item;
    }
    return event;
  }
};

}  // namespace shop
