#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/lanes.h"
#include "formats/numbers.h"

namespace millrace {

/// A member's name as a record wrote it, from its opening quote to its value. Records repeat their
/// names, and comparing these bytes costs far less than parsing them.
class SpelledName {
 public:
  void assign(std::string_view bytes) {
    size_ = bytes.size();
    bytes_.assign(bytes).append(2 * kLanes, '\0');
    masks_ = {first_lanes(size_), size_ > kLanes ? first_lanes(size_ - kLanes) : 0};
  }

  std::size_t size() const { return size_; }

  /// `text` has at least size() bytes, and then its padding.
  bool begins(const char* text) const {
    const char* const own = bytes_.data();
    const Lanes differences = ((load_lanes(text) ^ load_lanes(own)) & masks_[0]) |
                              ((load_lanes(text + kLanes) ^ load_lanes(own + kLanes)) & masks_[1]);
    return differences == 0 && (size_ <= 2 * kLanes || std::memcmp(text, own, size_) == 0);
  }

 private:
  std::string bytes_;
  /// Until it is assigned, no text is long enough.
  std::size_t size_ = std::string::npos;
  std::array<Lanes, 2> masks_{};
};

/// Takes JSON apart from the left in one pass. The text must be followed by kRecordPadding readable
/// bytes. Every call leaves it past any spaces.
class JsonCursor {
 public:
  JsonCursor() = default;
  explicit JsonCursor(std::string_view json) : at_(json.begin()), end_(json.end()) { advance(0); }

  const char* at() const { return at_; }
  bool done() const { return at_ == end_; }
  char peek() const { return done() ? '\0' : *at_; }

  bool take(char letter) { return at_ != end_ && *at_ == letter && advance(1); }
  bool take(const SpelledName& name) {
    return name.size() <= left() && name.begins(at_) && advance(name.size());
  }

  /// Nearly every integer: up to 18 digits, and no fraction. Anything else is left where it is.
  std::optional<std::int64_t> take_plain_integer() {
    const PlainInteger integer = plain_integer_at(at_);
    const char after = at_[integer.size];
    if (integer.size == 0 || integer.size > left() || after == '.' || (after | 0x20) == 'e') {
      return std::nullopt;
    }
    advance(integer.size);
    return integer.value;
  }

  /// Nearly every string: ASCII with no escape. Anything else is left where it is.
  std::optional<std::string_view> take_plain_string() {
    // As signed bytes, those beyond ASCII lie below the space along with the control characters.
    using Block [[gnu::vector_size(2 * kLanes)]] = signed char;
    if (peek() != '"') return std::nullopt;
    const char* const start = at_ + 1;
    for (const char* next = start; next < end_; next += sizeof(Block)) {
      Block block;
      std::memcpy(&block, next, sizeof block);
      const auto [low, high] =
          std::bit_cast<std::array<Lanes, 2>>((block == '"') | (block == '\\') | (block < ' '));
      if ((low | high) == 0) continue;
      const char* const stop = next + first_lane(low) + (low == 0 ? first_lane(high) : 0);
      if (stop >= end_ || *stop != '"') break;
      advance(stop + 1 - at_);
      return std::string_view(start, stop);
    }
    return std::nullopt;
  }

  std::optional<bool> take_boolean() {
    const std::string_view rest(at_, end_);
    const bool value = rest.starts_with("true");
    if (!value && !rest.starts_with("false")) return std::nullopt;
    advance(value ? 4 : 5);
    return value;
  }

  /// A string with its quotes, or what stands for a number or a word. It is not checked.
  std::string_view take_token() {
    const char* stop = at_;
    if (peek() == '"') {
      for (++stop; stop < end_ && *stop != '"';) stop += *stop == '\\' ? 2 : 1;
      stop = std::min(stop + 1, end_);
    } else {
      while (stop != end_ && *stop != ',' && (*stop | 0x20) != '}' && !is_space(*stop)) ++stop;
    }
    const std::string_view token(at_, stop);
    advance(token.size());
    return token;
  }

  /// Calls `take_one()` for each member or item, from the opening bracket to `closing`.
  [[gnu::always_inline]] bool take_each(char closing, auto take_one) {
    advance(1);
    if (take(closing)) return true;
    while (take_one()) {
      if (!take(',')) return take(closing);
    }
    return false;
  }

 private:
  std::size_t left() const { return end_ - at_; }

  [[gnu::always_inline]] bool advance(std::size_t count) {
    at_ += count;
    while (static_cast<unsigned char>(*at_) <= ' ' && at_ != end_ && is_space(*at_)) ++at_;
    return true;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace millrace
