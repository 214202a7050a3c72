#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <experimental/simd>
#include <simdjson.h>

#include "formats/numbers.h"

namespace millrace {

/// Sixteen bytes of text in one vector register.
using TextBlock =
    std::experimental::simd<std::uint8_t, std::experimental::simd_abi::deduce_t<std::uint8_t, 16>>;

inline TextBlock load_block(const char* text) {
  return {reinterpret_cast<const std::uint8_t*>(text), std::experimental::element_aligned};
}

/// A member's name as a record wrote it, from the brace or comma before it to its value. Records
/// repeat their names, and comparing these bytes costs far less than parsing them.
class SpelledName {
 public:
  void assign(std::string_view bytes) {
    size_ = bytes.size();
    const std::size_t copied = bytes.copy(head_.data(), kHead);
    mask_ = {};
    std::fill_n(mask_.begin(), copied, '\xFF');
    rest_ = bytes.substr(copied);
  }

  std::size_t size() const { return size_; }

  /// `text` has at least size() bytes, and then its padding.
  bool begins(const char* text) const {
    const auto differences = [&](std::size_t at) {
      return (load_block(text + at) ^ load_block(&head_[at])) & load_block(&mask_[at]);
    };
    return all_of((differences(0) | differences(TextBlock::size())) == 0) &&
           (size_ <= kHead || std::string_view(text + kHead, rest_.size()) == rest_);
  }

 private:
  static constexpr std::size_t kHead = 2 * TextBlock::size();

  /// Until it is assigned, no text is long enough.
  std::size_t size_ = std::string::npos;
  std::array<char, kHead> head_{};
  std::array<char, kHead> mask_{};
  std::string rest_;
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

  /// At an opening brace: takes it only if the closing one is next.
  bool take_brace_of_empty_object() {
    JsonCursor ahead = *this;
    if (!ahead.advance(1) || ahead.peek() != '}') return false;
    *this = ahead;
    return true;
  }

  /// Nearly every integer: up to 18 digits, and no fraction. Anything else is left where it is.
  std::optional<std::int64_t> take_plain_integer() {
    const PlainInteger integer = plain_integer_at(at_);
    if (!is_whole_number(integer.size)) return std::nullopt;
    advance(integer.size);
    return integer.value;
  }

  /// Nearly every string: one with no escape. Anything else is left where it is.
  std::optional<std::string_view> take_plain_string() {
    if (peek() != '"') return std::nullopt;
    const char* const start = at_ + 1;
    // It may be set by bytes past the string's end, which costs only a needless check.
    bool beyond_ascii = false;
    for (const char* next = start; next < end_; next += TextBlock::size()) {
      const TextBlock block = load_block(next);
      const auto stops = block == int{'"'} || block == int{'\\'} || block < int{' '};
      beyond_ascii |= any_of(block > 0x7F);
      if (none_of(stops)) continue;
      const std::string_view text(start, next + find_first_set(stops));
      if (text.end() >= end_ || *text.end() != '"') break;
      if (beyond_ascii && !simdjson::validate_utf8(text)) break;
      advance(text.size() + 2);
      return text;
    }
    return std::nullopt;
  }

  /// Passes over a plain string or a few digits, and leaves anything else where it is.
  bool skip_plain_value() {
    if (peek() == '"') return take_plain_string().has_value();
    const TextBlock block = load_block(at_);
    const auto others = block < int{'0'} || block > int{'9'};
    const std::size_t digits = any_of(others) ? find_first_set(others) : 0;
    return is_whole_number(digits) && (*at_ != '0' || digits == 1) && advance(digits);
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

  /// Whether the digits in the next `size` bytes have no fraction or exponent after them.
  bool is_whole_number(std::size_t size) const {
    return size > 0 && size <= left() && at_[size] != '.' && (at_[size] | 0x20) != 'e';
  }

  [[gnu::always_inline]] bool advance(std::size_t count) {
    at_ += count;
    while (static_cast<unsigned char>(*at_) <= ' ' && at_ != end_ && is_space(*at_)) ++at_;
    return true;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace millrace
