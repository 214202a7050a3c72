#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "millrace/millrace.h"

namespace shop {

inline constexpr int kEventsPerSession = 30;
inline constexpr std::chrono::hours kPatience{1};

/// As the shop sends it.
struct Event {
  std::string session_id;
  /// Milliseconds since 1970.
  std::int64_t ts = 0;
  std::string type;
  std::optional<std::string> item_id;
  std::optional<std::int32_t> quantity;
  std::optional<std::int32_t> price_cents;
  std::optional<std::string> payment_method;
};

/// As much of an event as a session needs to keep.
struct Action {
  enum class Verb : std::uint8_t { add, remove, pay, submit };

  std::int64_t ts = 0;
  Verb verb = Verb::submit;
  /// The item, or the payment method.
  std::string subject;
  std::int64_t cents = 0;
};

struct Line {
  std::string_view item;
  std::int64_t cents = 0;
};

struct Order {
  std::string session_id;
  std::int64_t items = 0;
  std::int64_t total_cents = 0;
  std::optional<std::string> payment_method;
};

struct IncompleteSession {
  std::string session_id;
  std::vector<Action> actions;
};

inline std::expected<Action, std::string> action_of(const Event& event) {
  using namespace std::string_view_literals;
  using enum Action::Verb;
  if (event.type == "ADD_TO_CART"sv && event.item_id && event.quantity && event.price_cents) {
    return Action{event.ts, add, *event.item_id,
                  std::int64_t{*event.quantity} * *event.price_cents};
  }
  if (event.type == "REMOVE_FROM_CART"sv && event.item_id) {
    return Action{event.ts, remove, *event.item_id};
  }
  if (event.type == "ADD_PAYMENT"sv && event.payment_method) {
    return Action{event.ts, pay, *event.payment_method};
  }
  if (event.type == "SUBMIT_ORDER"sv) return Action{event.ts, submit};
  return std::unexpected("unknown or incomplete " + event.type + " event");
}

/// Removing an item takes out all that were added before it, so the order of the actions matters.
inline Order replay(const std::string& session_id, const std::vector<Action>& actions) {
  std::vector<std::pair<std::int64_t, const Action*>> timeline;
  timeline.reserve(actions.size());
  for (const Action& action : actions) timeline.emplace_back(action.ts, &action);
  std::ranges::sort(timeline);

  Order order{session_id};
  std::vector<Line> cart;
  cart.reserve(actions.size());
  for (const auto& [ts, action] : timeline) {
    const auto line = std::ranges::find(cart, std::string_view(action->subject), &Line::item);
    if (action->verb == Action::Verb::pay) {
      order.payment_method = action->subject;
    } else if (action->verb == Action::Verb::add) {
      (line == cart.end() ? cart.emplace_back(action->subject) : *line).cents += action->cents;
    } else if (action->verb == Action::Verb::remove && line != cart.end()) {
      cart.erase(line);
    }
  }
  order.items = std::ssize(cart);
  for (const Line& line : cart) order.total_cents += line.cents;
  return order;
}

/// Holds a session's events until all have come, and gives up on one that stays incomplete. It
/// trusts the shop to send each event once: otherwise put Deduplicate before it.
struct Checkout {
  struct State {
    millrace::BagState<Action> actions;
    millrace::ValueState<int> count;
    millrace::EventTimer deadline;

    void clear() {
      actions.clear();
      count.clear();
      deadline.clear();
    }
  };

  static std::expected<void, std::string> process(const Event& event, State& state,
                                                  millrace::Emitter<Order>& orders,
                                                  millrace::Emitter<IncompleteSession>&) {
    const auto action = action_of(event);
    if (!action) return std::unexpected(action.error());
    state.actions.add(*action);
    const int count = state.count.read().value_or(0) + 1;
    state.count.write(count);
    if (count == 1) state.deadline.set_after(kPatience);
    if (count == kEventsPerSession) {
      orders.emit(replay(event.session_id, state.actions.read()));
      state.clear();
    }
    return {};
  }

  static void on_timer(const std::string& session_id, State& state, millrace::Emitter<Order>&,
                       millrace::Emitter<IncompleteSession>& incomplete) {
    incomplete.emit({session_id, state.actions.read()});
    state.clear();
  }
};

}  // namespace shop
