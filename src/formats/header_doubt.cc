#include "formats/header_doubt.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/scanner.h"

namespace millrace {
namespace {

using Cells = std::vector<std::string_view>;

/// Those that have a value.
Cells cells_of_column(std::span<const CsvLine> records, std::size_t column) {
  Cells cells;
  for (const CsvLine& record : records) {
    const std::string_view cell = record.cells[column];
    if (!cell.empty() && !looks_missing(cell)) cells.push_back(cell);
  }
  return cells;
}

/// A number, a date, a time or a truth value, near enough.
bool is_figure(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of("+-.$");
  return (start != std::string_view::npos && is_digit(cell[start])) || same_word(cell, "true") ||
         same_word(cell, "false");
}

bool are_figures(const Cells& cells) {
  return !cells.empty() && std::ranges::count_if(cells, is_figure) * 4 >= std::ssize(cells) * 3;
}

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

/// Its last word, as in `Last name`, `user_id` or `postCode`.
bool is_usual_name(std::string_view name) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"address", "category", "city",  "code", "comment", "country", "date", "description",
       "email",   "id",       "key",   "kind", "label",   "message", "name", "region",
       "status",  "text",     "title", "type", "url",     "user",    "value"});
  const std::string word = last_word_of(name);
  return std::ranges::contains(kWords, word);
}

/// Whether all the values have something in their spelling that the name lacks, or the reverse.
bool is_spelled_otherwise(std::string_view name, const Cells& values) {
  using Trait = bool (*)(std::string_view);
  static constexpr auto kTraits = std::to_array<Trait>({
      [](std::string_view text) { return is_capital(text.front()); },
      [](std::string_view text) { return std::ranges::any_of(text, is_digit); },
      [](std::string_view text) { return text.find_first_of("@/") != std::string_view::npos; },
      [](std::string_view text) { return std::ranges::all_of(text, is_capital); },
      [](std::string_view text) { return !text.contains('_'); },
  });
  return !values.empty() && std::ranges::any_of(kTraits, [&](Trait has) {
    return !has(name) && std::ranges::all_of(values, has);
  });
}

}  // namespace

bool stands_out_as_header(const std::vector<std::string>& names, std::span<const CsvLine> records) {
  bool has_hint = false;
  bool is_like_record = false;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (name == unnamed_column(column) || looks_missing(name)) continue;
    const Cells values = cells_of_column(records, column);
    if (!are_figures(values)) {
      is_like_record |= std::ranges::contains(values, name);
      has_hint |= is_usual_name(name) || is_spelled_otherwise(name, values);
    } else if (!is_figure(name)) {
      return true;
    } else {
      // Columns are often named after years.
      is_like_record |= name.size() < 4 || !(name.starts_with("19") || name.starts_with("20"));
    }
  }
  return has_hint && !is_like_record;
}

std::optional<std::size_t> rival_header(std::span<const CsvLine> records) {
  constexpr std::size_t kLongestPreamble = 20;
  const auto is_name = [](std::string_view cell) {
    const bool is_failed_sum =
        cell.ends_with('!') || same_word(cell, "NaN") || same_word(cell, "inf");
    return !cell.empty() && !is_figure(cell) && !looks_missing(cell) && !is_failed_sum;
  };
  for (std::size_t at = 0; at + 1 < std::min(records.size(), kLongestPreamble); ++at) {
    const auto& [cells, follows_blank_line] = records[at];
    if (cells.size() < 2 || !std::ranges::all_of(cells, is_name)) continue;
    // In a file with a blank line after every record, one means nothing.
    const bool is_set_apart = follows_blank_line && !records[at + 1].follows_blank_line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Cells below = cells_of_column(records.subspan(at + 1), column);
      const bool begins_figures =
          !below.empty() && std::ranges::all_of(below, is_figure) &&
          (is_set_apart || !are_figures(cells_of_column(records.first(at), column)));
      if (begins_figures || (is_usual_name(cells[column]) && is_set_apart)) return at;
    }
  }
  return std::nullopt;
}

}  // namespace millrace
