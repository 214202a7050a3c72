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

}  // namespace millrace
