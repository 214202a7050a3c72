#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <tuple>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/scanner.h"

namespace millrace {
namespace {

/// How far down a file its header is looked for.
constexpr std::size_t kRowsSearched = 30;

struct Row {
  std::vector<std::string> cells;
  /// Where the next row begins.
  std::size_t end = 0;
  bool spaced = false;
  bool is_quoted = true;
  bool blank_line_follows = false;
};

std::ptrdiff_t filled_cells(const Row& row) {
  return std::ssize(row.cells) - std::ranges::count(row.cells, "");
}

/// The first rows that have anything in them.
std::vector<Row> first_rows(std::string_view head, bool complete, CsvDialect dialect) {
  dialect.spaced = dialect.delimiter != ' ';
  std::vector<Row> rows;
  std::string scratch;
  for (std::size_t start = 0; start < head.size() && rows.size() < kRowsSearched;) {
    const std::string_view rest = head.substr(start);
    CsvScanner scanner(rest, dialect);
    Row row{.spaced = dialect.spaced};
    CsvStop stop = CsvStop::delimiter;
    for (CsvCell cell; stop == CsvStop::delimiter;) {
      if (!row.cells.empty()) row.spaced &= rest.substr(scanner.offset()).starts_with(' ');
      stop = scanner.next(cell);
      row.is_quoted &= cell.quoted;
      if (row.cells.size() <= kMostCsvColumns) row.cells.emplace_back();
      if (row.cells.back().empty()) row.cells.back() = trimmed(cell.value(dialect.quote, scratch));
    }
    row.spaced &= row.cells.size() > 1;
    std::size_t size = scanner.offset();
    if (stop == CsvStop::open_quote || stop == CsvStop::stray_quote || dialect.is_comment(rest)) {
      size = std::min(rest.find(dialect.line_end), rest.size() - 1) + 1;
      row.cells = {std::string(trimmed(rest.substr(0, size)))};
    }
    if (!complete && rest[size - 1] != dialect.line_end) break;
    row.end = start += size;
    if (dialect.is_comment(rest)) continue;
    if (filled_cells(row) > 0) {
      rows.push_back(std::move(row));
    } else if (!rows.empty()) {
      rows.back().blank_line_follows = true;
    }
  }
  return rows;
}

std::ptrdiff_t rows_of_width(const std::vector<Row>& rows, std::size_t width) {
  return std::ranges::count(rows, width, [](const Row& row) { return row.cells.size(); });
}

/// How many rows are details of an export, such as `Date,2026-03-20`: those above a blank line, if
/// all are narrower than the row below it and that has the table's `width`.
std::size_t detail_rows(const std::vector<Row>& rows, std::ptrdiff_t width) {
  std::ptrdiff_t widest = 0;
  for (std::size_t next = 1; next < rows.size(); ++next) {
    const Row& row = rows[next - 1];
    const auto last_filled = std::ranges::find_last_if_not(row.cells, &std::string::empty).begin();
    widest = std::max(widest, last_filled - row.cells.begin() + 1);
    if (row.blank_line_follows && std::ssize(rows[next].cells) == width &&
        widest < filled_cells(rows[next])) {
      return next;
    }
  }
  return 0;
}

/// One cell is half of two columns, so only what follows it can show that it is a title: a row of
/// names, and then one with a number.
bool begins_with_title_of_two_columns(const std::vector<Row>& rows) {
  const auto has_number = [](const Row& row) {
    return std::ranges::any_of(row.cells,
                               [](const std::string& cell) { return is_digit(cell[0]); });
  };
  return rows.size() > 2 && filled_cells(rows[0]) == 1 && !rows[0].cells.front().empty() &&
         filled_cells(rows[1]) == 2 && !has_number(rows[1]) && filled_cells(rows[2]) == 2 &&
         has_number(rows[2]);
}

/// The first row that is not a title: a line far emptier than most, or one set apart.
std::size_t header_by_shape(const std::vector<Row>& rows) {
  const auto commonness = [&](const Row& row) {
    return std::pair(rows_of_width(rows, row.cells.size()), row.cells.size());
  };
  const std::ptrdiff_t width = std::ssize(std::ranges::max(rows, {}, commonness).cells);
  if (width == 2 && begins_with_title_of_two_columns(rows)) return 1;
  const auto header = std::ranges::find_if_not(
      std::views::drop(rows, detail_rows(rows, width)), [&](const Row& row) {
        return filled_cells(row) * 2 < width || row.cells.front() == "sep=" ||
               (row.blank_line_follows && filled_cells(row) < width && width > 1);
      });
  return header == rows.end() ? 0 : header - rows.begin();
}

std::ptrdiff_t matches(const std::vector<std::string>& names, const arrow::Schema& schema) {
  return std::ssize(names) - std::ranges::count(match_columns(names, schema), -1);
}

/// One way to read the head of a file.
struct Reading {
  CsvHeader header;
  /// Names found in the schema; several columns; rows as wide as the header; its width.
  std::tuple<std::ptrdiff_t, bool, std::ptrdiff_t, std::size_t> merit;
  bool saw_enough = false;
};

std::vector<std::string> distinct_names(std::vector<std::string> names) {
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = unnamed_column(i);
    while (!taken.insert(names[i]).second) names[i] += message("_{}", i + 1);
  }
  return names;
}

/// The first row's cells, less those that only a delimiter at the end of each line makes.
std::vector<std::string> names_in(std::span<const Row> rows) {
  std::vector<std::string> names = rows.front().cells;
  const auto fills_last = [&](const Row& row) {
    return row.cells.size() >= names.size() && !row.cells[names.size() - 1].empty();
  };
  while (std::ranges::none_of(rows, fills_last)) names.pop_back();
  return names;
}

Reading read_head(const std::vector<Row>& rows, CsvDialect dialect, bool has_header,
                  const arrow::Schema* schema) {
  Reading reading{.header = {.dialect = dialect}, .saw_enough = rows.size() == kRowsSearched};
  CsvHeader& header = reading.header;
  std::ptrdiff_t matched = 0;
  std::size_t width = 0;
  if (!has_header) {
    header.names = schema != nullptr
                       ? schema->field_names()
                       : distinct_names(std::vector<std::string>(rows.front().cells.size()));
    width = header.names.size();
  } else {
    std::size_t chosen = header_by_shape(rows);
    for (std::size_t i = 0; schema != nullptr && i < rows.size(); ++i) {
      if (const std::ptrdiff_t count = matches(rows[i].cells, *schema); count > matched) {
        std::tie(chosen, matched) = std::pair(i, count);
      }
    }
    header.names = distinct_names(names_in(std::span(rows).subspan(chosen)));
    width = rows[chosen].cells.size();
    header.size = rows[chosen].end;
    header.title_lines = static_cast<std::int64_t>(chosen);
    header.dialect.spaced = rows[chosen].spaced;
    header.is_quoted = rows[chosen].is_quoted;
  }
  reading.merit = {matched, width > 1, rows_of_width(rows, width), width};
  reading.saw_enough |= matched > 0 || schema == nullptr || !has_header;
  return reading;
}

std::string folded(std::string_view name) {
  std::string letters = to_lower(name);
  std::erase_if(letters, [](char letter) {
    return !is_letter(letter) && !is_digit(letter) && (letter & 0x80) == 0;
  });
  return letters;
}

}  // namespace

std::string unnamed_column(std::size_t index) { return message("column_{}", index + 1); }

std::string last_word_of(std::string_view name) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  std::size_t start = name.size();
  while (start > 0 && is_letter(name[start - 1])) {
    --start;
    if (start > 0 && !is_small(name[start]) && is_small(name[start - 1])) break;
  }
  return to_lower(name.substr(start));
}

bool looks_missing(std::string_view text) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"NA", "N/A", "#N/A", "NULL", "None", "\\N", "-"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return same_word(text, word); });
}

std::optional<CsvHeader> find_csv_header(std::string_view head, bool complete,
                                         const CsvOptions& options, const arrow::Schema* schema) {
  CsvDialect dialect{.quote = options.quote,
                     .line_end = line_end_of(head, options.quote),
                     .comment = options.comment};
  std::size_t skipped = 0;
  for (int line = 0; line < options.skip_rows && skipped < head.size(); ++line) {
    skipped = std::min(head.find(dialect.line_end, skipped), head.size() - 1) + 1;
  }
  std::optional<Reading> best;
  for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t|") {
    dialect.delimiter = delimiter;
    const std::vector<Row> rows = first_rows(head.substr(skipped), complete, dialect);
    if (rows.empty()) continue;
    Reading reading = read_head(rows, dialect, options.header, schema);
    if (!best || reading.merit > best->merit) best = std::move(reading);
  }
  if (!complete && !(best && best->saw_enough)) return std::nullopt;
  if (!best) return CsvHeader{.dialect = dialect, .size = head.size()};
  best->header.size += skipped;
  return best->header;
}

std::vector<int> match_columns(const std::vector<std::string>& names, const arrow::Schema& schema) {
  std::vector<int> fields(names.size(), -1);
  std::set<int> taken;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const int field = schema.GetFieldIndex(names[column]);
    if (field >= 0 && taken.insert(field).second) fields[column] = field;
  }
  std::map<std::string, int> untaken;
  for (int field = 0; field < schema.num_fields(); ++field) {
    if (!taken.contains(field)) untaken.emplace(folded(schema.field(field)->name()), field);
  }
  untaken.erase("");
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (fields[column] >= 0) continue;
    if (const auto match = untaken.extract(folded(names[column]))) fields[column] = match.mapped();
  }
  return fields;
}

bool repeats_header(const CsvHeader& header, std::string_view record) {
  if (header.names.size() < 2) return false;
  record = without_bom(record);
  CsvScanner scanner(record, header.dialect);
  CsvStop stop = CsvStop::delimiter;
  for (CsvCell cell; const std::string& name : header.names) {
    if (stop != CsvStop::delimiter) return false;
    stop = scanner.next(cell);
    if (trimmed(cell.text) != name) return false;
  }
  return record.find_first_not_of(header.dialect.delimiter, scanner.offset()) ==
         std::string_view::npos;
}

bool quotes_everything(const CsvHeader& header, std::string_view record) {
  if (!header.is_quoted) return false;
  CsvScanner scanner(record, header.dialect);
  CsvCell cell;
  while (scanner.next(cell) == CsvStop::delimiter && cell.quoted) {
  }
  return cell.quoted;
}

std::optional<std::string> header_problem(const CsvHeader& header, const arrow::Schema& schema) {
  if (header.names.empty()) return std::nullopt;
  if (matches(header.names, schema) == 0) {
    return message(
        "the header `{}` has none of the schema's fields. Check `delimiter` and "
        "`skiprows`, or set `header: false` if the file has no header",
        excerpt(join(header.names)));
  }
  const std::vector<int> fields = match_columns(header.names, schema);
  for (int field = 0; field < schema.num_fields(); ++field) {
    if (!schema.field(field)->nullable() && !std::ranges::contains(fields, field)) {
      return message("the header `{}` lacks the required field `{}`", excerpt(join(header.names)),
                     schema.field(field)->name());
    }
  }
  return std::nullopt;
}

}  // namespace millrace
