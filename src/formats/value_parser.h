#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/column_builder.h"
#include "formats/numbers.h"
#include "formats/times.h"

namespace millrace {

/// Turns the text of a scalar into a value of its column's type. Each thread needs its own copy.
class ValueParser {
 public:
  /// A type that was `inferred` takes only what it can hold unchanged, since nobody asked for it.
  ValueParser(const Spelling& spelling, bool inferred);

  /// From now on, 1.234 is ambiguous for every type of number.
  void doubt_points() { doubts_points_ = true; }

  /// Appends a JSON string or a CSV field to the column, or leaves the column alone and says why.
  Parsed<void> append_text(std::string_view text, ColumnBuilder& column) {
    if (column.kind() == Kind::text) {
      column.append_text(text);
      return {};
    }
    if (column.kind() == Kind::integer) {
      if (const std::optional<std::int64_t> plain = parse_plain_integer(text)) {
        column.append(*plain);
        return {};
      }
    }
    return convert(text, column);
  }

  /// The same for a number in the grammar of JSON.
  Parsed<void> append_number(std::string_view text, ColumnBuilder& column) const;

  /// A dead letter's reason. `shown` is the value as the record has it.
  std::string explain(Misfit misfit, std::string_view path, std::string_view shown,
                      const ColumnBuilder& column) const;

 private:
  Parsed<void> convert(std::string_view text, ColumnBuilder& column);
  Parsed<void> append_numeric(std::string_view text, char mark, ColumnBuilder& column) const;
  Parsed<Timestamp> timestamp(std::string_view text, const ColumnBuilder& column);

  TimeParser times_;
  char decimal_mark_;
  std::optional<char> thousands_;
  bool leaves_comma_open_;
  bool inferred_;
  bool doubts_points_ = false;
  std::string digits_;
};

/// Whether the text of a time has digits past the microsecond that are not zeros.
bool is_finer_than_micros(std::string_view time);

}  // namespace millrace
