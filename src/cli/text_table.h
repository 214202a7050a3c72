#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Escapes control characters, so that data cannot break a line or command the terminal.
std::string printable(std::string_view cell);

/// Lines up rows of text under their headings.
class TextTable {
 public:
  struct Column {
    std::string heading;
    /// It is aligned to the right.
    bool numeric = false;
    std::size_t width = 0;
  };

  explicit TextTable(std::vector<Column> columns);

  void add_row(std::vector<std::string> cells);
  /// The lines not yet taken, the headings among the first. Columns only ever widen.
  std::string take_lines();

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
  bool ruled_ = false;
};

}  // namespace millrace
