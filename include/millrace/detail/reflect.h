#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>

#include "millrace/values.h"

namespace millrace::detail {

/// A C++ type, described so that code compiled once can move it in and out of columns. That keeps
/// Arrow out of users' builds.
struct Type {
  enum class Form : std::uint8_t {
    boolean,
    signed_integer,
    unsigned_integer,
    real,
    text,
    bytes,
    date,
    timestamp,
    optional,
    list,
    record,
    unsupported,
  };
  struct Field {
    std::string_view name;
    std::size_t offset;
    const Type* type;
  };
  struct Items {
    const void* first;
    std::size_t count;
  };

  Form form;
  std::size_t size;

  void* (*make_array)(std::size_t count);
  void (*destroy_array)(void* first);
  void (*move_array)(void* from, void* to, std::size_t count);

  std::vector<Field> fields;
  /// Its fields match columns by their order, not by their names.
  bool positional = false;

  /// For a list, and for an optional as a list of at most one.
  const Type* item = nullptr;
  void* (*resize)(void* holder, std::size_t count) = nullptr;
  Items (*items)(const void* holder) = nullptr;
};

using Form = Type::Form;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
consteval Form form_of() {
  if constexpr (std::is_enum_v<T>) {
    return form_of<std::underlying_type_t<T>>();
  } else {
    if (std::same_as<T, bool>) return Form::boolean;
    if (std::signed_integral<T> && sizeof(T) <= 8) return Form::signed_integer;
    if (std::unsigned_integral<T> && sizeof(T) <= 8) return Form::unsigned_integer;
    if (std::same_as<T, float> || std::same_as<T, double>) return Form::real;
    if (std::same_as<T, std::string>) return Form::text;
    if (std::same_as<T, Bytes>) return Form::bytes;
    if (std::same_as<T, Date>) return Form::date;
    if (std::same_as<T, Timestamp>) return Form::timestamp;
    if (kIs<T, std::optional>) return Form::optional;
    if (kIs<T, std::vector> && !std::same_as<T, std::vector<bool>>) return Form::list;
    const bool is_plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> &&
                                 !std::is_empty_v<T> && !requires { typename T::iterator; };
    return is_plain_struct ? Form::record : Form::unsupported;
  }
}

template <class T>
inline constexpr Form kForm = form_of<T>();

template <class T>
using FieldIndices = std::make_index_sequence<boost::pfr::tuple_size_v<T>>;

/// Calls `visit(field)` for each field in order.
template <class T, class Visit>
void each_field(T& record, Visit&& visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(boost::pfr::get<I>(record)), ...);
  }(FieldIndices<std::remove_const_t<T>>{});
}

/// Whether columns can hold a T. If not, the compiler names the innermost type at fault.
template <class T>
consteval bool check_storable() {
  if constexpr (kForm<T> == Form::unsupported) {
    static_assert(false,
                  "Millrace cannot store this type. Use bool, a number, an enum, std::string, "
                  "Bytes, Date, Timestamp, std::optional, std::vector (not of bool), or a plain "
                  "struct of these.");
    return false;
  } else if constexpr (kForm<T> == Form::optional || kForm<T> == Form::list) {
    return check_storable<typename T::value_type>();
  } else if constexpr (kForm<T> == Form::record) {
    return []<std::size_t... I>(std::index_sequence<I...>) consteval {
      return (check_storable<boost::pfr::tuple_element_t<I, T>>() && ...);
    }(FieldIndices<T>{});
  } else {
    return true;
  }
}

template <class Whole, class Part>
std::size_t offset_in(const Whole& whole, const Part& part) {
  return reinterpret_cast<const char*>(&part) - reinterpret_cast<const char*>(&whole);
}

template <class T>
const Type& type_of();

template <class T>
void describe_holder(Type& type) {
  type.item = &type_of<typename T::value_type>();
  type.resize = [](void* object, std::size_t count) -> void* {
    T& holder = *static_cast<T*>(object);
    if constexpr (kForm<T> == Form::list) {
      holder.resize(count);
      return holder.data();
    } else {
      if (count == 0) holder.reset();
      return count == 0 ? nullptr : &(holder ? *holder : holder.emplace(typename T::value_type{}));
    }
  };
  type.items = [](const void* object) -> Type::Items {
    const T& holder = *static_cast<const T*>(object);
    if constexpr (kForm<T> == Form::list) {
      return {holder.data(), holder.size()};
    } else {
      return {holder ? &*holder : nullptr, holder.has_value()};
    }
  };
}

template <class T>
Type describe_type() {
  Type type{.form = kForm<T>,
            .size = sizeof(T),
            .make_array = [](std::size_t count) -> void* { return new T[count](); },
            .destroy_array = [](void* first) { delete[] static_cast<T*>(first); },
            .move_array =
                [](void* from, void* to, std::size_t count) {
                  for (std::size_t i = 0; i < count; ++i) {
                    static_cast<T*>(to)[i] = std::move(static_cast<T*>(from)[i]);
                  }
                },
            .fields = {},
            .positional = kIs<T, KV>};
  if constexpr (kForm<T> == Form::optional || kForm<T> == Form::list) {
    describe_holder<T>(type);
  } else if constexpr (kForm<T> == Form::record) {
    const T sample{};
    static constexpr auto kNames = boost::pfr::names_as_array<T>();
    each_field(sample, [&]<class Field>(const Field& field) {
      type.fields.push_back(
          {kNames[type.fields.size()], offset_in(sample, field), &type_of<Field>()});
    });
  }
  return type;
}

template <class T>
const Type& type_of() {
  if constexpr (check_storable<T>()) {
    static const Type type = describe_type<T>();
    return type;
  } else {
    std::unreachable();
  }
}

/// Which of its struct's fields a pointer to a member means.
template <class T, class Member>
int index_of(Member T::* member) {
  const T sample{};
  int index = 0;
  each_field(sample, [&](const auto& field) {
    index += offset_in(sample, field) < offset_in(sample, sample.*member);
  });
  return index;
}

// These throw std::range_error for a value that no column can hold.
void check_text(std::string_view text);
void check_integer(std::uint64_t value);
void check_time(std::chrono::sys_days day);

/// Runs where a value is emitted, so that a bad one fails the element that made it.
template <class T>
void check_value(const T& value) {
  if constexpr (kForm<T> == Form::text) {
    check_text(value);
  } else if constexpr (kForm<T> == Form::unsigned_integer && sizeof(T) == 8) {
    check_integer(static_cast<std::uint64_t>(value));
  } else if constexpr (kForm<T> == Form::date) {
    check_time(value);
  } else if constexpr (kForm<T> == Form::timestamp) {
    if (value != kBeginningOfTime && value != kEndOfTime) {
      check_time(std::chrono::floor<std::chrono::days>(value));
    }
  } else if constexpr (kForm<T> == Form::optional) {
    if (value) check_value(*value);
  } else if constexpr (kForm<T> == Form::list) {
    for (const auto& item : value) check_value(item);
  } else if constexpr (kForm<T> == Form::record) {
    each_field(value, [](const auto& field) { check_value(field); });
  }
}

}  // namespace millrace::detail
