#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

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

/// Slower, but every mark is exact.
constexpr Lanes exactly_lanes_equal_to(Lanes lanes, unsigned char wanted) {
  const Lanes differences = lanes ^ (kEachLane * wanted);
  return ~(((differences & ~kHighBits) + ~kHighBits) | differences) & kHighBits;
}

/// In each lane, how many of the exact marks are in it or before it.
constexpr Lanes running_count(Lanes marks) { return (marks >> 7) * kEachLane; }

/// Whether `test` marks any byte of the text, which needs no padding.
[[gnu::always_inline]] inline bool any_lane(std::string_view text, auto test) {
  const char* const bytes = text.data();
  const std::size_t size = text.size();
  if (size >= kLanes) {
    Lanes marks = test(load_lanes(bytes + size - kLanes));
    for (std::size_t at = 0; marks == 0 && at + kLanes < size; at += kLanes) {
      marks = test(load_lanes(bytes + at));
    }
    return marks != 0;
  }
  if (size == 0) return false;
  // The lanes are filled by repeating some of the bytes.
  const auto byte_at = [&](std::size_t at) { return Lanes{static_cast<unsigned char>(bytes[at])}; };
  Lanes lanes = 0;
  if (size >= kLanes / 2) {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::memcpy(&first, bytes, sizeof first);
    std::memcpy(&last, bytes + size - sizeof last, sizeof last);
    lanes = first | Lanes{last} << 32;
  } else {
    lanes = (byte_at(0) * (kEachLane << 16)) | byte_at(size / 2) << 8 | byte_at(size - 1);
  }
  return test(lanes) != 0;
}

/// The place of the first mark, or kLanes.
constexpr std::size_t first_lane(Lanes marks) { return std::countr_zero(marks) / 8; }

/// A mask of whole bytes.
constexpr Lanes first_lanes(std::size_t count) {
  return count >= kLanes ? ~Lanes{0} : (Lanes{1} << 8 * count) - 1;
}

}  // namespace millrace
