#pragma once

#include <cstdint>

#include "millrace/time.h"

namespace millrace {

/// How the next grouping step divides its rows by event time.
struct Windowing {
  enum class Kind : std::uint8_t { global, fixed };

  Kind kind = Kind::global;
  Duration size{};

  friend bool operator==(const Windowing&, const Windowing&) = default;
};

}  // namespace millrace
