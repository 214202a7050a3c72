#include "formats/framer.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/lanes.h"
#include "formats/scanner.h"

namespace millrace {
namespace {

std::int64_t count_bytes(std::string_view text, char wanted) {
  std::int64_t count = 0;
  for (; text.size() >= kLanes; text.remove_prefix(kLanes)) {
    count += static_cast<std::int64_t>(
        running_count(exactly_lanes_equal_to(load_lanes(text.data()), wanted)) >> 56);
  }
  return count + std::ranges::count(text, wanted);
}

class LineFramer : public Framer {
 public:
  LineFramer(char line_end, bool keeps_blank_lines)
      : line_end_(line_end), keeps_blank_lines_(keeps_blank_lines) {}

  std::size_t whole_size(std::string_view bytes) const override {
    return find_last(bytes, line_end_) + 1;
  }

  std::int64_t split(std::string_view bytes, std::int64_t line,
                     std::vector<Origin::Record>& records) const override {
    constexpr std::size_t kShortLine = 100;
    records.reserve(records.size() + bytes.size() / kShortLine);
    while (!bytes.empty()) {
      const std::string_view whole =
          bytes.substr(0, std::min(bytes.find(line_end_), bytes.size()) + 1);
      if (keeps_blank_lines_ || !trimmed(whole).empty()) {
        records.push_back({without_line_end(whole), line});
      }
      if (whole.ends_with(line_end_)) ++line;
      bytes.remove_prefix(whole.size());
    }
    return line;
  }

  std::optional<char> line_end() const override { return line_end_; }

 private:
  char line_end_;
  bool keeps_blank_lines_;
};

class JsonLineFramer final : public LineFramer {
 public:
  explicit JsonLineFramer(char line_end) : LineFramer(line_end, /*keeps_blank_lines=*/false) {}

  bool is_closed(std::string_view rest) const override {
    rest = trimmed(rest);
    return rest.starts_with('{') && json_value_size(rest) == rest.size();
  }
};

class JsonValueFramer final : public Framer {
 public:
  explicit JsonValueFramer(char line_end) : line_end_(line_end) {}

  std::size_t whole_size(std::string_view bytes) const override {
    Scanner in(bytes);
    while (true) {
      in.take_while(is_between_values);
      const std::optional<std::size_t> size = json_value_size(in.rest());
      if (!size) return bytes.size() - in.rest().size();
      in.skip(*size);
    }
  }

  std::int64_t split(std::string_view bytes, std::int64_t line,
                     std::vector<Origin::Record>& records) const override {
    Scanner in(bytes);
    while (true) {
      line += std::ranges::count(in.take_while(is_between_values), line_end_);
      if (in.done()) return line;
      const std::string_view value =
          in.rest().substr(0, json_value_size(in.rest()).value_or(in.rest().size()));
      records.push_back({trimmed_right(value), line});
      line += count_bytes(value, line_end_);
      in.skip(value.size());
    }
  }

  std::optional<char> line_end() const override { return std::nullopt; }

 private:
  static bool is_between_values(char letter) {
    return is_space(letter) || letter == ',' || letter == '[' || letter == ']';
  }

  char line_end_;
};

/// Inside a record or a list, passes over whole strings and all else that cannot change the depth,
/// and returns where it stopped. It looks at eight bytes at once, and leaves the last few.
std::size_t skip_to_structure(std::string_view text, std::size_t at, bool& in_string) {
  for (; at + kLanes <= text.size(); at += kLanes) {
    const Lanes lanes = load_lanes(&text[at]);
    const Lanes quotes = running_count(exactly_lanes_equal_to(lanes, '"'));
    const Lanes quoted = ((quotes << 7) & kHighBits) ^ (in_string ? kHighBits : 0);
    const Lanes curled = lanes | (kEachLane * 0x20);
    // A false mark costs only a closer look.
    const Lanes brackets = lanes_equal_to(curled, '{') | lanes_equal_to(curled, '}');
    const Lanes breaks = lanes_equal_to(lanes, '\\') | lanes_below(lanes, ' ');
    if (const Lanes stops = (brackets & ~quoted) | (breaks & quoted)) {
      const std::size_t lane = first_lane(stops);
      if (lane > 0) in_string = (quoted >> (8 * lane - 1) & 1) != 0;
      return at + lane;
    }
    in_string = quoted >> 63 != 0;
  }
  return at;
}

}  // namespace

std::optional<std::size_t> json_value_size(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  std::size_t string_end = 0;
  const auto follows_colon = [&](std::size_t at) {
    return trimmed_right(text.substr(string_end, at - string_end)).ends_with(':');
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth > 0) at = skip_to_structure(text, at, in_string);
    if (at == text.size()) break;
    const char letter = text[at];
    if (in_string) {
      // No string spans lines, so a lost quote spoils only its own.
      in_string = letter != '"' && letter != '\n' && letter != '\r';
      if (letter == '\\') ++at;
      if (!in_string) string_end = at;
      continue;
    }
    switch (letter) {
      case '"': in_string = true; break;
      case '{':
        // An object where a name should be: the record before it was never closed.
        if (depth == 1 && text[0] == '{' && !follows_colon(at)) return at;
        [[fallthrough]];
      case '[': ++depth; break;
      case '}':
      case ']':
        if (depth == 0) return std::max<std::size_t>(at, 1);
        if (--depth == 0) return at + 1;
        break;
      case ',':
      case '\n':
      case '\r':
        if (depth == 0) return std::max<std::size_t>(at, 1);
        break;
      default: break;
    }
  }
  return std::nullopt;
}

std::size_t find_last(std::string_view bytes, char wanted) {
  const void* found = bytes.empty() ? nullptr : memrchr(bytes.data(), wanted, bytes.size());
  return found != nullptr ? static_cast<const char*>(found) - bytes.data() : std::string_view::npos;
}

char line_end_of(std::string_view head, std::optional<char> quote) {
  // A last one may be the first half of \r\n.
  const std::size_t last_word_end = trimmed_right(head).size();
  bool is_quoted = false;
  bool has_return = false;
  for (std::size_t at = 0; at < head.size(); ++at) {
    is_quoted ^= head[at] == quote;
    if (is_quoted) continue;
    if (head[at] == '\n') return '\n';
    has_return |= head[at] == '\r' && at < last_word_end;
  }
  return has_return ? '\r' : '\n';
}

std::unique_ptr<Framer> make_line_framer(char line_end) {
  return std::make_unique<LineFramer>(line_end, /*keeps_blank_lines=*/true);
}
std::unique_ptr<Framer> make_json_line_framer(char line_end) {
  return std::make_unique<JsonLineFramer>(line_end);
}
std::unique_ptr<Framer> make_json_value_framer(char line_end) {
  return std::make_unique<JsonValueFramer>(line_end);
}

}  // namespace millrace
