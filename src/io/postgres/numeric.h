#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "formats/numbers.h"
#include "millrace/bytes.h"

namespace millrace::postgres {

// Numbers as they travel: big-endian, and a numeric as digits in base 10,000.

template <class T>
void put(T value, std::string& out) {
  ByteWriter(out).fixed(std::byteswap(value));
}

template <class T>
T get(ByteReader& in) {
  return std::byteswap(in.fixed<T>());
}

inline constexpr std::uint16_t kNegative = 0x4000;

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// `value` counts units of ten to the power of minus `scale`.
inline void put_numeric(Int128 value, int scale, std::string& out) {
  // The least significant first.
  std::array<std::int16_t, 12> digits;
  int count = 0;
  Int128 rest = value < 0 ? -value : value;
  if (const int odd = scale % 4; odd != 0) {
    digits[count++] = static_cast<std::int16_t>(rest % kPowersOfTen[odd] * kPowersOfTen[4 - odd]);
    rest /= kPowersOfTen[odd];
  }
  for (; rest > 0; rest /= 10'000) digits[count++] = static_cast<std::int16_t>(rest % 10'000);
  put<std::int16_t>(count, out);
  put<std::int16_t>(count - (scale + 3) / 4 - 1, out);
  put<std::uint16_t>(value < 0 ? kNegative : 0, out);
  put<std::int16_t>(scale, out);
  while (count > 0) put(digits[--count], out);
}

/// Nothing if it is not finite, or has more digits on either side of the point than are allowed.
inline std::optional<Int128> get_numeric(ByteReader& in, int precision, int scale) {
  const int count = get<std::uint16_t>(in);
  const int weight = get<std::int16_t>(in);
  const auto sign = get<std::uint16_t>(in);
  in.raw(sizeof(std::int16_t));
  if (sign != 0 && sign != kNegative) return std::nullopt;
  Int128 value = 0;
  for (int i = 0; i < count; ++i) {
    const int digit = get<std::int16_t>(in);
    const int exponent = 4 * (weight - i) + scale;
    if (digit == 0) continue;
    if (digit < 0 || digit >= 10'000) return std::nullopt;
    if (exponent <= -4 || exponent >= precision) return std::nullopt;
    if (precision - exponent < 4 && digit >= kPowersOfTen[precision - exponent])
      return std::nullopt;
    if (exponent < 0 && digit % kPowersOfTen[-exponent] != 0) return std::nullopt;
    value += exponent < 0 ? digit / kPowersOfTen[-exponent] : digit * kPowersOfTen[exponent];
  }
  return sign == kNegative ? -value : value;
}

}  // namespace millrace::postgres
