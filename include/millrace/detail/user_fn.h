#pragma once

#include <concepts>
#include <cstdint>
#include <expected>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/context.h"
#include "millrace/detail/key_state.h"
#include "millrace/pipeline.h"

namespace millrace::detail {

enum class Handler : std::uint8_t { element, timer, expiry };

/// One call of the user's code, with the types taken out.
struct Call {
  static constexpr int kFiltered = -1;

  Handler handler = Handler::element;
  /// The element, or for the other handlers the key.
  const void* subject = nullptr;
  Context* context = nullptr;
  Outlet* const* outlets = nullptr;
  KeyState* state = nullptr;

  /// Set by a call that fails without throwing.
  std::optional<std::string> failure;
  /// The failure is that the element breaks a rule.
  bool invalid = false;
  /// Set by a step that passes its elements on as they are.
  int port = 0;
};

struct UserFn {
  /// As the ledger names it.
  std::string_view type;
  const Type* input;
  std::vector<const Type*> outputs;
  /// Each thread or shard has a copy.
  std::function<void(Call&)> run;
};

// Both return the first output.
Node add_par_do(Node input, UserFn fn);
Node add_router(Node input, UserFn fn, int ports);

template <class Error>
std::string reason_of(const Error& error) {
  if constexpr (std::constructible_from<std::string, const Error&>) {
    return std::string(error);
  } else if constexpr (requires { error.message(); }) {
    return error.message();
  } else if constexpr (requires { error.what(); }) {
    return error.what();
  } else {
    static_assert(false, "A std::expected's error must be text, or have message() or what().");
    return {};
  }
}

template <class T>
struct Success {
  using type = T;
};
template <class T, class Error>
struct Success<std::expected<T, Error>> {
  using type = T;
};
/// What a function that returns T gives when it does not fail.
template <class T>
using Value = Success<std::remove_cvref_t<T>>::type;

/// Hands the value of `result` to `use`, unless it is a failed std::expected.
template <class Result>
void unwrap(Call& call, Result&& result, const auto& use) {
  if constexpr (!kIs<std::remove_cvref_t<Result>, std::expected>) {
    use(std::forward<Result>(result));
  } else if (result) {
    use(*std::forward<Result>(result));
  } else {
    call.failure = reason_of(result.error());
  }
}

/// Whether `Fn` takes a T, and perhaps a Context. If not, the compiler says so.
template <class Fn, class T>
consteval bool check_takes() {
  if constexpr (std::same_as<T, Row>) {
    static_assert(false, "A function cannot take a Row. Give the rows a struct with as<T>().");
    return false;
  } else if constexpr (std::invocable<Fn&, const T&> || std::invocable<Fn&, const T&, Context&>) {
    return check_storable<T>();
  } else {
    static_assert(false,
                  "The function cannot take this collection's elements. Its parameters must be "
                  "(const T&) or (const T&, Context&).");
    return false;
  }
}

template <class T, class Fn>
decltype(auto) call_with_element(Fn& fn, Call& call) {
  const T& element = *static_cast<const T*>(call.subject);
  if constexpr (std::invocable<Fn&, const T&>) {
    return std::invoke(fn, element);
  } else {
    return std::invoke(fn, element, *call.context);
  }
}

template <class Fn, class T>
using ResultOf = Value<decltype(call_with_element<T>(std::declval<Fn&>(), std::declval<Call&>()))>;

}  // namespace millrace::detail
