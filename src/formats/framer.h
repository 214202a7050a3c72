#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "data/origin.h"

namespace millrace {

/// Tells the records in a run of bytes apart. Where the bytes were cut into chunks never changes
/// what the records are. Safe on any thread.
class Framer {
 public:
  virtual ~Framer() = default;

  /// How many of the bytes are whole records, whatever may follow. They begin with a record. This
  /// is the one part of reading that cannot be spread over threads, so it looks at little.
  virtual std::size_t whole_size(std::string_view bytes) const = 0;

  /// Appends the records, without their line ends, at positions counted from `line`. Returns the
  /// line on which the bytes end.
  virtual std::int64_t split(std::string_view bytes, std::int64_t line,
                             std::vector<Origin::Record>& records) const = 0;

  /// Whether what whole_size() left at the end of a file is plainly a record, though the file may
  /// yet grow.
  virtual bool is_closed(std::string_view /*rest*/) const { return false; }

  /// The byte after which reading can go on when a record is too long to hold, if there is one.
  virtual std::optional<char> line_end() const = 0;
};

/// Each line is a record, even an empty one.
std::unique_ptr<Framer> make_line_framer(char line_end);
/// JSON Lines, among which blank lines are nothing.
std::unique_ptr<Framer> make_json_line_framer(char line_end);
/// JSON values that span lines or share them: the items of an array, or pretty-printed objects.
std::unique_ptr<Framer> make_json_value_framer(char line_end);

/// What ends the lines of a file that begins with `head`: a carriage return if it has no other line
/// end outside quotes, and otherwise a line feed.
char line_end_of(std::string_view head, std::optional<char> quote = std::nullopt);

/// How long the JSON value is with which `text` begins, going by its brackets and quotes alone.
/// Nothing if it may go on past the text.
std::optional<std::size_t> json_value_size(std::string_view text);

inline std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// Like rfind(), at the speed of memchr().
std::size_t find_last(std::string_view bytes, char wanted);

}  // namespace millrace
