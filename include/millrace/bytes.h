#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "millrace/errors.h"

namespace millrace {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

/// Appends to a string in the encoding that all stored state uses.
class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  /// The value's bytes as they are in memory, so `T` must have no padding.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void fixed(const T& value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  /// LEB128.
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_.push_back(static_cast<char>(value | 0x80));
    out_.push_back(static_cast<char>(value));
  }

  /// Zigzag, then LEB128.
  void signed_varint(std::int64_t value) {
    varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }

  /// The length as a varint, then the bytes.
  void text(std::string_view value) {
    varint(value.size());
    raw(value);
  }

  void raw(std::string_view bytes) { out_.append(bytes); }

 private:
  std::string& out_;
};

/// Reads what a ByteWriter wrote. Throws JobError rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  T fixed() {
    T value;
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }

  std::string_view text() { return raw(varint()); }

  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) [[unlikely]] {
      throw JobError("stored state ends in the middle of a value");
    }
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace millrace
