#pragma once

#include <cstdint>
#include <expected>

namespace millrace {

/// Why some text is not a value of some type.
enum class Misfit : std::uint8_t {
  spelling,
  out_of_range,
  would_round,
  ambiguous_number,
  ambiguous_date,
  short_year,
  unit_unknown,
  /// It is a value, but an inferred type would lose part of it, such as the zeros of 007.
  would_change,
};

template <class T>
using Parsed = std::expected<T, Misfit>;

inline constexpr auto kMisspelled = std::unexpected(Misfit::spelling);
inline constexpr auto kOutOfRange = std::unexpected(Misfit::out_of_range);

}  // namespace millrace
