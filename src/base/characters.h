#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace millrace {

/// An ASCII letter, a digit or an underscore.
constexpr bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

/// Whether a byte of UTF-8 is any but the first of its character.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

constexpr std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, continues_character);
}

/// As much of the start of `utf8` as fits in `most` bytes without splitting a character.
constexpr std::string_view first_bytes(std::string_view utf8, std::size_t most) {
  if (utf8.size() <= most) return utf8;
  while (most > 0 && continues_character(utf8[most])) --most;
  return utf8.substr(0, most);
}

}  // namespace millrace
