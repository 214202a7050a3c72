#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "millrace/detail/user_fn.h"

// A handler says what it needs by its parameters: after the element or the key come any of a
// Context, its State, and an Emitter for each output.

namespace millrace::detail {

template <class... Types>
struct TypeList {
  static constexpr std::size_t kSize = sizeof...(Types);

  template <class... More>
  TypeList<Types..., More...> operator+(TypeList<More...>) const;
};

template <class Parameter>
TypeList<> emitted_by(Parameter*);
template <class T>
TypeList<T> emitted_by(Emitter<T>*);

struct NoState {};

template <class Parameter, class State>
auto argument(Call& call, State& state, int port) {
  if constexpr (kIs<Parameter, Emitter>) {
    return Parameter(*call.outlets[port]);
  } else if constexpr (std::same_as<Parameter, State>) {
    return std::ref(state);
  } else {
    return std::ref(*call.context);
  }
}

template <class T>
T& as_lvalue(T&& temporary) {
  T& named = temporary;
  return named;
}

template <class Result, class First, class... Rest>
struct Signature {
  using Subject = First;
  using Outputs = decltype((TypeList<>{} + ... + emitted_by(static_cast<Rest*>(nullptr))));

  template <class State>
  static consteval bool check() {
    if constexpr (!((kIs<Rest, Emitter> || std::same_as<Rest, Context> ||
                     std::same_as<Rest, State>) &&
                    ...)) {
      static_assert(false,
                    "After the element or the key, a handler may take only a Context&, an "
                    "Emitter<T>& for each output and, in a Stateful step, its State&.");
      return false;
    } else if constexpr (!std::is_void_v<Value<Result>>) {
      static_assert(false,
                    "A handler returns void or std::expected<void, Error>, and gives its results "
                    "to an Emitter<T>&. To return them, use Map.");
      return false;
    } else {
      return true;
    }
  }

  /// `leading` is a function, or a member function and its object.
  template <class State, class... Leading>
  static void invoke(Call& call, State& state, Leading&&... leading) {
    const auto run = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::invoke(leading..., *static_cast<const Subject*>(call.subject),
                         as_lvalue(argument<Rest>(call, state, kPorts[I]))...);
    };
    if constexpr (std::is_void_v<Result>) {
      run(std::index_sequence_for<Rest...>{});
    } else if (const auto result = run(std::index_sequence_for<Rest...>{}); !result) {
      call.failure = reason_of(result.error());
    }
  }

 private:
  /// For each parameter, how many Emitters come before it.
  static constexpr auto kPorts = [] {
    [[maybe_unused]] int next = 0;
    return std::array<int, sizeof...(Rest)>{(kIs<Rest, Emitter> ? next++ : next)...};
  }();
};

template <class Result, class First, class... Rest>
using SignatureFor = Signature<Result, std::remove_cvref_t<First>, std::remove_cvref_t<Rest>...>;

template <class Result, class First, class... Rest>
SignatureFor<Result, First, Rest...> signature_of(Result (*)(First, Rest...));
template <class Result, class Class, class First, class... Rest>
SignatureFor<Result, First, Rest...> signature_of(Result (Class::*)(First, Rest...));
template <class Result, class Class, class First, class... Rest>
SignatureFor<Result, First, Rest...> signature_of(Result (Class::*)(First, Rest...) const);
template <class Fn>
auto signature_of(const Fn&) -> decltype(signature_of(&Fn::operator()));

template <class Handler, class T, class State>
consteval bool check_handles() {
  if constexpr (!std::same_as<typename Handler::Subject, T>) {
    static_assert(false, "The handler's first parameter must be this collection's element.");
    return false;
  } else {
    return Handler::template check<State>() && check_storable<T>();
  }
}

template <class... Outputs>
std::vector<const Type*> types_of(TypeList<Outputs...>) {
  return {&type_of<Outputs>()...};
}

/// Nothing, one PCollection, or a tuple of them.
template <class... Outputs>
auto collections_of(TypeList<Outputs...>, [[maybe_unused]] Node first) {
  if constexpr (sizeof...(Outputs) == 1) {
    return PCollection<Outputs...>(first);
  } else if constexpr (sizeof...(Outputs) > 1) {
    int port = 0;
    return std::tuple{PCollection<Outputs>(Node{first.builder, first.step, port++})...};
  }
}

}  // namespace millrace::detail
