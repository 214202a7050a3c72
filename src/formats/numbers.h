#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/lanes.h"
#include "formats/misfit.h"
#include "formats/scanner.h"

namespace millrace {

__extension__ using Int128 = __int128;

/// A number as it was written, taken apart. Its value never passes through a double.
struct Numeral {
  /// Takes `-12.50e3`, and also `+1`, `007`, `.5` and `5.`.
  static std::optional<Numeral> of(std::string_view text, char decimal_mark = '.');

  struct Scaled {
    Int128 value = 0;
    /// No digit but zeros was cut off.
    bool exact = true;
  };
  /// The number times 10 to the power `scale`, toward zero. Nothing if that is over 38 digits.
  std::optional<Scaled> scaled(int scale) const;

  /// From the first digit that is not zero to the last.
  int significant_digits() const;
  bool is_plain_integer() const { return !has_mark && !exponent; }
  /// It reads as a code, such as a postcode or a telephone number, more than as an amount.
  bool looks_like_code() const { return has_plus || (whole.size() > 1 && whole.front() == '0'); }
  /// `1.000` is a thousand in much of the world.
  bool looks_like_thousands() const {
    return fraction.size() == 3 && !exponent && !whole.empty() && whole.size() <= 3 &&
           whole.front() != '0';
  }

  bool negative = false;
  bool has_plus = false;
  bool has_mark = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<int> exponent;
};

/// By the strict grammar of JSON.
bool is_json_number(std::string_view text);

/// The text without the separators of its whole part, if they stand between groups of three digits.
/// `scratch` holds it if it had any.
std::string_view without_thousands(std::string_view text, std::optional<char> separator,
                                   std::string& scratch);

/// Whether it is a number whose comma cannot be setting thousands apart: `12,5`, but not `12,500`.
bool has_decimal_comma(std::string_view text);

/// Whether it would be a number, were it known which of its marks set thousands apart.
bool has_doubtful_marks(std::string_view text);

/// The nearest double. It also takes NaN and Infinity.
Parsed<double> parse_real(std::string_view text, char decimal_mark = '.');

/// Whether a double holds all of the number that anyone meant.
bool fits_real(const Numeral& numeral);

/// Each byte's value as a digit, which is over 9 if it is not one.
inline Lanes load_digits(const char* text) { return load_lanes(text) ^ (kEachLane * '0'); }

constexpr bool are_digits(Lanes digits) {
  return (((digits + kEachLane * (0x80 - 10)) | digits) & kHighBits) == 0;
}

/// In each lane, the number that its digit and the next one spell.
constexpr Lanes digit_pairs(Lanes digits) { return digits * 10 + (digits >> 8); }

constexpr std::uint32_t value_of_eight(Lanes digits) {
  const Lanes pairs = digit_pairs(digits) & 0x00FF00FF00FF00FF;
  const Lanes fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(fours * 10'000 + (fours >> 32));
}

struct PlainInteger {
  std::int64_t value = 0;
  /// How many bytes it takes up. Zero if there is none.
  std::size_t size = 0;
};

/// Nearly every integer: a minus or none, and up to 18 digits with no needless zero before them.
/// Anything else is for Numeral to judge. It looks at no more than `most` bytes.
inline PlainInteger plain_integer_at(const char* text, std::size_t most = 20) {
  const bool negative = most > 0 && *text == '-';
  const std::size_t start = negative ? 1 : 0;
  std::size_t size = start;
  std::uint64_t value = 0;
  for (; size + kLanes <= most && are_digits(load_digits(text + size)); size += kLanes) {
    value = value * 100'000'000 + value_of_eight(load_digits(text + size));
  }
  for (; size < most && is_digit(text[size]); ++size) value = value * 10 + (text[size] - '0');
  const std::size_t digits = size - start;
  if (digits == 0 || digits > 18 || (digits > 1 && text[start] == '0')) return {};
  return {static_cast<std::int64_t>(negative ? -value : value), size};
}

inline std::optional<std::int64_t> parse_plain_integer(std::string_view text) {
  const PlainInteger integer = plain_integer_at(text.data(), text.size());
  return integer.size == text.size() && !text.empty() ? std::optional(integer.value) : std::nullopt;
}

}  // namespace millrace
