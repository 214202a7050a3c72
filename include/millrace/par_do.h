#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "millrace/detail/signature.h"

// Steps that run your code on each element. A function takes `(const T&)` or
// `(const T&, Context&)`, and may return its result in a std::expected. If it throws or returns an
// error, that element becomes a dead letter and the job goes on; only a JobError stops the job.
// Each thread has its own copy of the function.

namespace millrace {
namespace detail {

/// `give(result, emitter)` emits what one call returned.
template <class Output, class T, class Fn, class Give>
auto map_with(const PCollection<T>& input, std::string_view type, Fn fn, Give give) {
  if constexpr (std::is_void_v<Output>) {
    static_assert(false, "The function must return a value. To emit nothing, use ParDo.");
    return Refused{};
  } else if constexpr (check_storable<Output>()) {
    const auto run = [fn = std::move(fn), give](Call& call) mutable {
      unwrap(call, call_with_element<T>(fn, call), [&]<class Result>(Result&& result) {
        give(std::forward<Result>(result), Emitter<Output>(*call.outlets[0]));
      });
    };
    return PCollection<Output>(
        add_par_do(input.node(), {type, &type_of<T>(), {&type_of<Output>()}, run}));
  } else {
    return Refused{};
  }
}

/// `decide(result, call)` says where the element goes.
template <class T, class Fn, class Decide>
Node route_with(const PCollection<T>& input, std::string_view type, int ports, Fn fn,
                Decide decide) {
  const auto run = [fn = std::move(fn), decide = std::move(decide)](Call& call) mutable {
    unwrap(call, call_with_element<T>(fn, call), [&](const auto& result) { decide(result, call); });
  };
  return add_router(input.node(), {type, &type_of<T>(), {}, run}, ports);
}

template <class Fn, class T>
consteval bool check_predicate() {
  if constexpr (!check_takes<Fn, T>()) {
    return false;
  } else {
    static_assert(std::same_as<ResultOf<Fn, T>, bool>, "The function must return a bool.");
    return std::same_as<ResultOf<Fn, T>, bool>;
  }
}

}  // namespace detail

/// One element for each.
template <class Fn>
struct Map {
  Fn fn;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_takes<Fn, T>()) {
      return detail::map_with<detail::ResultOf<Fn, T>>(
          input, "Map", fn,
          []<class Result>(Result&& result, auto out) { out.emit(std::forward<Result>(result)); });
    } else {
      return detail::Refused{};
    }
  }
};

/// Any number of elements for each: the function returns a container of them.
template <class Fn>
struct FlatMap {
  Fn fn;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (!detail::check_takes<Fn, T>()) {
      return detail::Refused{};
    } else if constexpr (!std::ranges::range<detail::ResultOf<Fn, T>>) {
      static_assert(false, "FlatMap's function must return a container, such as a std::vector.");
      return detail::Refused{};
    } else {
      return detail::map_with<std::ranges::range_value_t<detail::ResultOf<Fn, T>>>(
          input, "FlatMap", fn, [](auto&& results, auto out) {
            for (const auto& result : results) out.emit(result);
          });
    }
  }
};

/// Pairs each element with the key that the function gives, as a KV.
template <class Fn>
struct WithKeys {
  Fn fn;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_takes<Fn, T>()) {
      using Pair = KV<detail::ResultOf<Fn, T>, T>;
      const auto run = [key_of = fn](detail::Call& call) mutable {
        detail::unwrap(call, detail::call_with_element<T>(key_of, call), [&](const auto& key) {
          Emitter<Pair>(*call.outlets[0]).emit({key, *static_cast<const T*>(call.subject)});
        });
      };
      return PCollection<Pair>(detail::add_par_do(
          input.node(), {"WithKeys", &detail::type_of<T>(), {&detail::type_of<Pair>()}, run}));
    } else {
      return detail::Refused{};
    }
  }
};

/// Keeps the elements for which the function is true.
template <class Fn>
struct Filter {
  Fn keep;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_predicate<Fn, T>()) {
      return PCollection<T>(detail::route_with(
          input, "Filter", 1, keep,
          [](bool kept, detail::Call& call) { call.port = kept ? 0 : detail::Call::kFiltered; }));
    } else {
      return detail::Refused{};
    }
  }
};

/// Makes an `invalid` dead letter of each element for which the function is false.
template <class Fn>
struct Validate {
  Fn check;
  std::string reason;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_predicate<Fn, T>()) {
      return PCollection<T>(detail::route_with(input, "Validate", 1, check,
                                               [why = reason](bool valid, detail::Call& call) {
                                                 call.invalid = !valid;
                                                 if (!valid) call.failure = why;
                                               }));
    } else {
      return detail::Refused{};
    }
  }
};

/// Gives a vector of `parts` collections. The function returns each element's part, from 0.
template <class Fn>
struct Partition {
  int parts;
  Fn part_of;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (detail::check_takes<Fn, T>()) {
      const auto decide = [count = parts](auto result, detail::Call& call) {
        const auto part = static_cast<std::int64_t>(result);
        call.port = static_cast<int>(part);
        if (part < 0 || part >= count) call.failure = "there is no part " + std::to_string(part);
      };
      detail::Node node = detail::route_with(input, "Partition", parts, part_of, decide);
      std::vector<PCollection<T>> outputs;
      for (; node.port < parts; ++node.port) outputs.emplace_back(node);
      return outputs;
    } else {
      return detail::Refused{};
    }
  }
};

/// The general step. After the element, the function takes an Emitter for each output and, if it
/// likes, a Context. Several outputs come back as a tuple:
///
///     auto [big, notes] = orders | ParDo([](const Order&, Emitter<Order>&, Emitter<Note>&) {...});
template <class Fn>
struct ParDo {
  Fn fn;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (!requires { detail::signature_of(fn); }) {
      static_assert(false, "ParDo takes a function whose parameters have types, not `auto`.");
      return detail::Refused{};
    } else if constexpr (using Handler = decltype(detail::signature_of(fn));
                         detail::check_handles<Handler, T, detail::NoState>()) {
      const auto run = [handler = fn](detail::Call& call) mutable {
        detail::NoState none;
        Handler::invoke(call, none, handler);
      };
      const typename Handler::Outputs outputs;
      return detail::collections_of(
          outputs, detail::add_par_do(input.node(), {"ParDo", &detail::type_of<T>(),
                                                     detail::types_of(outputs), run}));
    } else {
      return detail::Refused{};
    }
  }
};

}  // namespace millrace
