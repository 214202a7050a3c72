#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/bytes.h"
#include "millrace/detail/reflect.h"

namespace millrace::detail {

/// How users' values are stored in state: field after field, with no names and with integers as
/// varints. Every value takes at least one byte.
template <class T>
void encode(const T& value, ByteWriter& out) {
  if constexpr (kForm<T> == Form::signed_integer) {
    out.signed_varint(static_cast<std::int64_t>(value));
  } else if constexpr (kForm<T> == Form::unsigned_integer) {
    out.varint(static_cast<std::uint64_t>(value));
  } else if constexpr (kForm<T> == Form::text) {
    out.text(value);
  } else if constexpr (kForm<T> == Form::bytes) {
    out.text(value.data);
  } else if constexpr (kForm<T> == Form::optional) {
    out.fixed(value.has_value());
    if (value) encode(*value, out);
  } else if constexpr (kForm<T> == Form::list) {
    out.varint(value.size());
    for (const auto& item : value) encode(item, out);
  } else if constexpr (kForm<T> == Form::record) {
    each_field(value, [&](const auto& field) { encode(field, out); });
  } else if constexpr (kForm<T> != Form::unsupported) {
    out.fixed(value);
  }
}

template <class T>
void decode(ByteReader& in, T& value) {
  if constexpr (kForm<T> == Form::signed_integer) {
    value = static_cast<T>(in.signed_varint());
  } else if constexpr (kForm<T> == Form::unsigned_integer) {
    value = static_cast<T>(in.varint());
  } else if constexpr (kForm<T> == Form::text) {
    value = in.text();
  } else if constexpr (kForm<T> == Form::bytes) {
    value.data = in.text();
  } else if constexpr (kForm<T> == Form::optional) {
    value.reset();
    if (in.fixed<bool>()) decode(in, value.emplace(typename T::value_type{}));
  } else if constexpr (kForm<T> == Form::list) {
    value.resize(in.varint());
    for (auto& item : value) decode(in, item);
  } else if constexpr (kForm<T> == Form::record) {
    each_field(value, [&](auto& field) { decode(in, field); });
  } else if constexpr (kForm<T> != Form::unsupported) {
    value = in.fixed<T>();
  }
}

template <class T>
void append_encoded(const T& value, std::string& bytes) {
  ByteWriter out(bytes);
  encode(value, out);
}

template <class T>
std::string encoded(const T& value) {
  std::string bytes;
  append_encoded(value, bytes);
  return bytes;
}

template <class T>
T decoded(std::string_view bytes) {
  ByteReader in(bytes);
  T value{};
  decode(in, value);
  return value;
}

/// Roughly. A list is judged by its first item, so that asking costs little.
template <class T>
std::size_t heap_bytes(const T& value) {
  std::size_t bytes = 0;
  if constexpr (kForm<T> == Form::text) {
    bytes = value.capacity();
  } else if constexpr (kForm<T> == Form::optional) {
    if (value) bytes = heap_bytes(*value);
  } else if constexpr (kForm<T> == Form::list) {
    bytes = value.capacity() * sizeof(typename T::value_type);
    if (!value.empty()) bytes += value.size() * heap_bytes(value.front());
  } else if constexpr (kForm<T> == Form::record || kForm<T> == Form::bytes) {
    each_field(value, [&](const auto& field) { bytes += heap_bytes(field); });
  }
  return bytes;
}

/// A stored type, for code that does not know it.
struct StoredType {
  const Type* type = nullptr;
  void (*decode)(ByteReader& in, void* object) = nullptr;
  void (*encode)(const void* object, ByteWriter& out) = nullptr;
};

template <class T>
StoredType stored_type_of() {
  return {&type_of<T>(), [](ByteReader& in, void* object) { decode(in, *static_cast<T*>(object)); },
          [](const void* object, ByteWriter& out) { encode(*static_cast<const T*>(object), out); }};
}

}  // namespace millrace::detail
