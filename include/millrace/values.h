#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "millrace/time.h"

namespace millrace {

using Date = std::chrono::sys_days;

/// A BYTES value. A std::string is text, and must be UTF-8.
struct Bytes {
  std::string data;

  friend bool operator==(const Bytes&, const Bytes&) = default;
};

/// What the grouping steps take and give. It fits any two columns, whatever their names.
template <class K, class V>
struct KV {
  K key;
  V value;

  friend bool operator==(const KV&, const KV&) = default;
};

/// The element type of a collection whose fields no struct describes. SQL steps and sinks take it
/// as it is, and `as<T>()` gives it a struct.
struct Row;

/// An element of a step's errors().
struct DeadLetter {
  std::string step;
  /// "malformed", "invalid", "error" or "late".
  std::string kind;
  std::string reason;
  /// The source's bytes, unless an aggregation or a join lies between.
  std::optional<Bytes> raw;
  std::optional<std::string> source;
  std::optional<std::int64_t> position;
  Timestamp failed_at;
};

}  // namespace millrace
