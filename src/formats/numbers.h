#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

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

  bool negative = false;
  bool has_plus = false;
  bool has_mark = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<int> exponent;
};

/// By the strict grammar of JSON.
bool is_json_number(std::string_view text);

/// The nearest double. It also takes NaN and Infinity.
Parsed<double> parse_real(std::string_view text, char decimal_mark = '.');

/// Whether a double holds all of the number that anyone meant.
bool fits_real(const Numeral& numeral);

/// Eight digits at once, or nothing if a byte is not one.
inline std::optional<std::uint32_t> eight_digits(const char* text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  std::uint64_t lanes = 0;
  std::memcpy(&lanes, text, sizeof lanes);
  lanes ^= kEachByte * '0';
  if (((lanes + kEachByte * (0x80 - 10)) | lanes) & (kEachByte * 0x80)) return std::nullopt;
  lanes = (lanes * 10 + (lanes >> 8)) & 0x00FF00FF00FF00FF;
  lanes = (lanes * 100 + (lanes >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(lanes * 10'000 + (lanes >> 32));
}

/// Nearly every integer: a minus or none, and up to 18 digits with no needless zero before them.
/// Anything else is for Numeral to judge.
inline std::optional<std::int64_t> parse_plain_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() > 18 || (text.size() > 1 && text.front() == '0')) {
    return std::nullopt;
  }
  std::int64_t value = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const std::optional<std::uint32_t> digits = eight_digits(text.data());
    if (!digits) return std::nullopt;
    value = value * 100'000'000 + *digits;
  }
  for (const char digit : text) {
    if (!is_digit(digit)) return std::nullopt;
    value = value * 10 + (digit - '0');
  }
  return negative ? -value : value;
}

}  // namespace millrace
