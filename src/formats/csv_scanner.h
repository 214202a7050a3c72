#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/lanes.h"

namespace millrace {

struct CsvDialect {
  char delimiter = ',';
  char quote = '"';
  char line_end = '\n';
  /// Spaces follow each delimiter, as in `a, b, c`, and are no part of the fields.
  bool spaced = false;
  std::optional<char> comment;

  bool is_comment(std::string_view line) const { return comment && line.starts_with(*comment); }
};

struct CsvCell {
  /// Without the quotes around it.
  std::string_view text;
  bool quoted = false;
  bool has_doubled_quotes = false;

  /// The text with each doubled quote made one. `scratch` holds it if it had any.
  std::string_view value(char quote, std::string& scratch) const {
    if (!has_doubled_quotes) return text;
    scratch.clear();
    for (std::size_t at = 0; at < text.size(); at += text[at] == quote ? 2 : 1) scratch += text[at];
    return scratch;
  }
};

/// What came after a cell.
enum class CsvStop : std::uint8_t {
  delimiter,
  line_end,
  text_end,
  open_quote,   // the text ended inside the quotes
  stray_quote,  // other text followed the closing quote
};

/// Reads the cells of RFC 4180. A quote opens a cell only at its start, and elsewhere is text.
class CsvScanner {
 public:
  CsvScanner(std::string_view text, CsvDialect dialect)
      : begin_(text.begin()), at_(text.begin()), end_(text.end()), dialect_(dialect) {}

  /// How many bytes it has taken.
  std::size_t offset() const { return at_ - begin_; }

  CsvStop next(CsvCell& cell) {
    while (dialect_.spaced && at_ != end_ && *at_ == ' ') ++at_;
    if (at_ != end_ && *at_ == dialect_.quote) {
      ++at_;
      return next_within_quotes(cell);
    }
    const char* const start = at_;
    at_ = find_either(dialect_.delimiter, dialect_.line_end);
    cell = {.text = {start, at_}};
    return take_stop();
  }

  /// As next(), from somewhere after a cell's opening quote.
  CsvStop next_within_quotes(CsvCell& cell) {
    const char* const start = at_;
    cell = {.text = {start, start}, .quoted = true};
    while (true) {
      at_ = find_either(dialect_.quote, dialect_.quote);
      if (at_ == end_) return CsvStop::open_quote;
      ++at_;
      if (at_ == end_ || *at_ != dialect_.quote) break;
      cell.has_doubled_quotes = true;
      ++at_;
    }
    cell.text = {start, at_ - 1};
    while (at_ != end_ && (*at_ == ' ' || *at_ == '\r') && *at_ != dialect_.delimiter &&
           *at_ != dialect_.line_end) {
      ++at_;
    }
    return take_stop();
  }

 private:
  CsvStop take_stop() {
    if (at_ == end_) return CsvStop::text_end;
    const char stop = *at_++;
    if (stop == dialect_.delimiter) return CsvStop::delimiter;
    return stop == dialect_.line_end ? CsvStop::line_end : CsvStop::stray_quote;
  }

  const char* find_either(char one, char other) const {
    const char* at = at_;
    for (; at + kLanes <= end_; at += kLanes) {
      const Lanes lanes = load_lanes(at);
      const Lanes found = lanes_equal_to(lanes, one) | lanes_equal_to(lanes, other);
      if (found != 0) return at + first_lane(found);
    }
    while (at != end_ && *at != one && *at != other) ++at;
    return at;
  }

  const char* begin_;
  const char* at_;
  const char* end_;
  CsvDialect dialect_;
};

}  // namespace millrace
