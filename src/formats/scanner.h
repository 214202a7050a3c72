#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// These know ASCII alone, so that nothing depends on the locale.

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
constexpr bool is_space(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

/// Equal but for case.
constexpr bool same_word(std::string_view left, std::string_view right) {
  return std::ranges::equal(
      left, right, [](char a, char b) { return a == b || (is_letter(a) && (a ^ b) == 0x20); });
}

constexpr std::string_view trimmed_right(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return trimmed_right(text);
}

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr std::string_view without_bom(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

/// As much of a value as a message should quote.
inline std::string excerpt(std::string_view text) {
  std::size_t size = 60;
  if (text.size() <= size) return std::string(text);
  while (size > 0 && (text[size] & 0xC0) == 0x80) --size;
  return std::string(text.substr(0, size)) + "...";
}

/// Takes text apart from the left. A copy remembers a place to come back to.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  /// NUL at the end.
  char peek() const { return done() ? '\0' : rest_.front(); }
  void skip(std::size_t count) { rest_.remove_prefix(count); }

  bool take(char letter) {
    const bool found = rest_.starts_with(letter);
    if (found) skip(1);
    return found;
  }

  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    if (found) skip(word.size());
    return found;
  }

  std::string_view take_while(auto belongs) {
    std::size_t size = 0;
    while (size < rest_.size() && belongs(rest_[size])) ++size;
    const std::string_view taken(rest_.data(), size);
    skip(size);
    return taken;
  }

  /// Takes as many digits as there are, up to `most`, which is at most 9.
  std::optional<int> take_number(int fewest, int most) {
    int value = 0;
    int digits = 0;
    for (; digits < most && is_digit(peek()); ++digits, skip(1)) value = value * 10 + peek() - '0';
    return digits >= fewest ? std::optional(value) : std::nullopt;
  }

 private:
  std::string_view rest_;
};

}  // namespace millrace
