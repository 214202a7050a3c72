#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace millrace {

/// Eight bytes of text, to be looked at together. Most values are too short to repay a call to
/// memchr(). A test marks lanes by their high bits, and only its first mark is exact.
using Lanes = std::uint64_t;

inline constexpr std::size_t kLanes = sizeof(Lanes);
inline constexpr Lanes kEachLane = 0x0101010101010101;
inline constexpr Lanes kHighBits = kEachLane * 0x80;

inline Lanes load_lanes(const char* text) {
  Lanes lanes = 0;
  std::memcpy(&lanes, text, kLanes);
  return lanes;
}

/// `limit` is at most 128.
constexpr Lanes lanes_below(Lanes lanes, unsigned char limit) {
  return (lanes - kEachLane * limit) & ~lanes & kHighBits;
}
constexpr Lanes lanes_equal_to(Lanes lanes, unsigned char wanted) {
  return lanes_below(lanes ^ (kEachLane * wanted), 1);
}

/// The place of the first mark, or kLanes.
constexpr std::size_t first_lane(Lanes marks) { return std::countr_zero(marks) / 8; }

/// A mask of whole bytes.
constexpr Lanes first_lanes(std::size_t count) {
  return count >= kLanes ? ~Lanes{0} : (Lanes{1} << 8 * count) - 1;
}

}  // namespace millrace
