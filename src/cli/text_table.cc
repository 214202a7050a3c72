#include "cli/text_table.h"

#include <algorithm>
#include <utility>

#include "base/characters.h"
#include "formats/row_builder.h"

namespace millrace {
namespace {

/// A longer value pushes the rest of its own line along, and leaves the other lines readable.
constexpr std::size_t kWidestColumn = 80;

void write_line(const std::vector<TextTable::Column>& columns,
                const std::vector<std::string>& cells, std::string& out) {
  std::string line;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const std::size_t width = columns[at].width;
    const std::string padding(width - std::min(width, count_characters(cells[at])), ' ');
    line.append(columns[at].numeric ? padding + cells[at] : cells[at] + padding).append("  ");
  }
  out.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
}

}  // namespace

std::string printable(std::string_view cell) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  const bool is_text = is_utf8(cell);
  std::string shown;
  for (const unsigned char byte : cell) {
    if (byte == '\n') {
      shown += "\\n";
    } else if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !is_text)) {
      shown += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back(column.heading);
  add_row(std::move(headings));
}

void TextTable::add_row(std::vector<std::string> cells) {
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    cells[at] = printable(cells[at]);
    columns_[at].width = std::clamp(count_characters(cells[at]), columns_[at].width, kWidestColumn);
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::take_lines() {
  std::string lines;
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    write_line(columns_, row, lines);
    if (std::exchange(ruled_, true)) continue;
    std::vector<std::string> rules;
    rules.reserve(columns_.size());
    for (const Column& column : columns_) rules.emplace_back(column.width, '-');
    write_line(columns_, rules, lines);
  }
  return lines;
}

}  // namespace millrace
