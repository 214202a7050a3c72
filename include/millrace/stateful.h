#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "millrace/detail/signature.h"
#include "millrace/state.h"

namespace millrace {
namespace detail {

struct StateSpec {
  std::vector<std::string> key;
  std::vector<std::pair<std::string_view, CellType>> cells;
  /// How each handler takes the key. Null if there is no such handler.
  const Type* timer_key = nullptr;
  const Type* expiry_key = nullptr;
};

Node add_stateful(Node input, UserFn fn, StateSpec state);

/// Stands in for a handler that the user has not written.
struct NoHandler {
  using Outputs = TypeList<>;
  template <class State>
  static consteval bool check() {
    return true;
  }
};

template <class Fn>
auto timer_handler() {
  if constexpr (requires { &Fn::on_timer; }) {
    return decltype(signature_of(&Fn::on_timer)){};
  } else {
    return NoHandler{};
  }
}

template <class Fn>
auto expiry_handler() {
  if constexpr (requires { &Fn::on_expiry; }) {
    return decltype(signature_of(&Fn::on_expiry)){};
  } else {
    return NoHandler{};
  }
}

template <class Left, class Right>
using Longer = std::conditional_t<(Left::kSize >= Right::kSize), Left, Right>;

/// The class that a Stateful step is given, taken apart.
template <class Fn>
struct Handlers {
  using State = Fn::State;
  using OnElement = decltype(signature_of(&Fn::process));
  using OnTimer = decltype(timer_handler<Fn>());
  using OnExpiry = decltype(expiry_handler<Fn>());
  using Outputs = Longer<typename OnElement::Outputs,
                         Longer<typename OnTimer::Outputs, typename OnExpiry::Outputs>>;
  static constexpr bool kHasOnTimer = !std::same_as<OnTimer, NoHandler>;
  static constexpr bool kHasOnExpiry = !std::same_as<OnExpiry, NoHandler>;

  template <class T>
  static consteval bool check() {
    constexpr bool kHasCells = []<std::size_t... I>(std::index_sequence<I...>) {
      return (std::derived_from<boost::pfr::tuple_element_t<I, State>, Cell> && ...);
    }(FieldIndices<State>{});
    constexpr bool kHasTimers = []<std::size_t... I>(std::index_sequence<I...>) {
      return (kIsTimer<boost::pfr::tuple_element_t<I, State>> || ...);
    }(FieldIndices<State>{});
    static_assert(kHasCells,
                  "Each member of State must be a ValueState, BagState, MapState, SetState, "
                  "CombiningState, OrderedListState, EventTimer or ProcessingTimer.");
    static_assert(!kHasTimers || kHasOnTimer, "State has a timer, so the class needs on_timer().");
    constexpr bool kAgree = agrees<OnElement>() && agrees<OnTimer>() && agrees<OnExpiry>();
    static_assert(kAgree, "Handlers that take Emitters must all take the same ones, in order.");
    return kHasCells && kAgree && check_handles<OnElement, T, State>() &&
           OnTimer::template check<State>() && OnExpiry::template check<State>();
  }

  static StateSpec describe(std::vector<std::string> key) {
    StateSpec spec{.key = std::move(key), .cells = {}};
    static constexpr auto kNames = boost::pfr::names_as_array<State>();
    State state;
    each_field(state, [&](const auto& cell) {
      spec.cells.emplace_back(kNames[spec.cells.size()], cell.cell_type());
    });
    if constexpr (kHasOnTimer) spec.timer_key = &type_of<typename OnTimer::Subject>();
    if constexpr (kHasOnExpiry) spec.expiry_key = &type_of<typename OnExpiry::Subject>();
    return spec;
  }

  void operator()(Call& call) {
    State state;
    int cell = 0;
    each_field(state, [&](Cell& handle) { attach(handle, *call.state, cell++); });
    if (call.handler == Handler::element) invoke<OnElement>(call, state, &Fn::process);
    if constexpr (kHasOnTimer) {
      if (call.handler == Handler::timer) invoke<OnTimer>(call, state, &Fn::on_timer);
    }
    if constexpr (kHasOnExpiry) {
      if (call.handler == Handler::expiry) invoke<OnExpiry>(call, state, &Fn::on_expiry);
    }
  }

  Fn fn;

 private:
  template <class Handler>
  static consteval bool agrees() {
    return Handler::Outputs::kSize == 0 || std::same_as<typename Handler::Outputs, Outputs>;
  }

  template <class Handler, class Function>
  void invoke(Call& call, State& state, Function function) {
    if constexpr (std::is_member_function_pointer_v<Function>) {
      Handler::invoke(call, state, function, fn);
    } else {
      Handler::invoke(call, state, function);
    }
  }
};

}  // namespace detail

/// A ParDo with state and timers for each key and window. `fn` is of a class like this one, in
/// which only State and process() are required:
///
///     struct Tally {
///       struct State { ValueState<int> count; EventTimer quiet; };
///       void process(const Click&, State&, Emitter<Total>&, Context&);
///       void on_timer(const std::string& key, State&, Emitter<Total>&);
///       void on_expiry(const std::string& key, State&, Emitter<Total>&);  // before state goes
///     };
///
/// A key of several fields comes as a struct of them. A call that fails becomes a dead letter,
/// emits nothing, and leaves the key's state and timers as they were.
template <class Fn>
struct Stateful {
  Fields key;
  Fn fn;

  template <class T>
  auto expand(const PCollection<T>& input) const {
    if constexpr (!requires {
                    typename Fn::State;
                    detail::signature_of(&Fn::process);
                  }) {
      static_assert(false, "Stateful takes a class with a struct State and one process().");
      return detail::Refused{};
    } else if constexpr (using Handlers = detail::Handlers<Fn>; Handlers::template check<T>()) {
      const typename Handlers::Outputs outputs;
      return detail::collections_of(
          outputs, detail::add_stateful(
                       input.node(),
                       {"Stateful", &detail::type_of<T>(), detail::types_of(outputs), Handlers{fn}},
                       Handlers::describe(key.names)));
    } else {
      return detail::Refused{};
    }
  }
};

}  // namespace millrace
