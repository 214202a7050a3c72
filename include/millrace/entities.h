#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/detail/user_fn.h"

namespace millrace {

template <class T>
struct Entity {
  /// In event order. A sink also sees the key's fields.
  std::vector<T> events;

  friend bool operator==(const Entity&, const Entity&) = default;
};

struct EntityRules {
  Fields key;
  /// With the key, what makes two events the same one. If empty, every field.
  Fields id{};
  /// How long an entity may take, in event time from its earliest event. Without it, an incomplete
  /// one waits for the end of the input.
  std::optional<Duration> timeout{};
  /// How long after its timeout an event's repeats are still recognised. Without it, for good.
  std::optional<Duration> remember{};
  /// The test is skipped for an entity with fewer events.
  std::int64_t min_events = 1;
  /// An entity that reaches this many and is not complete fails. Each test reads all of them.
  std::int64_t max_events = 1000;
};

namespace detail {

/// The subject of each call is a Type::Items, and its port is 0 if those events are complete.
Node add_entities(Node input, const EntityRules& rules, UserFn is_complete);

}  // namespace detail

/// Gathers each key's events, in any order and without their repeats, and emits them as an Entity
/// once `is_complete(std::span<const T>)` says so. Every event of an entity that times out becomes
/// a dead letter.
template <class Fn>
struct BuildEntities {
  EntityRules rules;
  Fn is_complete;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (std::invocable<Fn&, std::span<const T>>) {
      const auto run = [test = is_complete](detail::Call& call) mutable {
        const auto [first, count] = *static_cast<const detail::Type::Items*>(call.subject);
        detail::unwrap(call, test(std::span(static_cast<const T*>(first), count)),
                       [&](bool complete) { call.port = complete ? 0 : detail::Call::kFiltered; });
      };
      return PCollection<Entity<T>>(detail::add_entities(
          input.node(), rules, {"BuildEntities", &detail::type_of<T>(), {}, run}));
    } else {
      static_assert(false, "The test must take a std::span<const T> of this collection's events.");
      return detail::Refused{};
    }
  }
};

}  // namespace millrace
