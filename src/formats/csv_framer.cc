#include <algorithm>

#include "formats/csv.h"
#include "formats/scanner.h"

namespace millrace {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

class CsvFramer final : public Framer {
 public:
  CsvFramer(const CsvHeader& header, std::size_t max_record_bytes)
      : dialect_(header.dialect), columns_(header.names.size()), max_bytes_(max_record_bytes) {}

  std::size_t whole_size(std::string_view bytes) const override {
    bytes = bytes.substr(0, find_last(bytes, dialect_.line_end) + 1);
    if (!bytes.contains(dialect_.quote)) return bytes.size();
    std::size_t whole = certain_boundary(bytes);
    while (whole < bytes.size()) {
      const std::optional<std::size_t> size = record_size(bytes.substr(whole));
      if (!size) break;
      whole += *size;
    }
    return whole;
  }

  std::int64_t split(std::string_view bytes, std::int64_t line,
                     std::vector<Origin::Record>& records) const override {
    const bool has_quotes = bytes.contains(dialect_.quote);
    while (!bytes.empty()) {
      const std::size_t first_line = line_size(bytes);
      const std::size_t size = has_quotes ? record_size(bytes).value_or(first_line) : first_line;
      const std::string_view record = bytes.substr(0, size);
      if (!trimmed(record).empty() && !dialect_.is_comment(record)) {
        // Python on Windows ends a line with \r\r\n, unless it is told not to.
        records.push_back({without_line_end(without_line_end(record)), line});
      }
      line += size == first_line ? 1 : std::ranges::count(record, dialect_.line_end);
      bytes.remove_prefix(size);
    }
    return line;
  }

  std::optional<char> line_end() const override { return dialect_.line_end; }

 private:
  std::size_t line_size(std::string_view text) const {
    return std::min(text.find(dialect_.line_end), text.size() - 1) + 1;
  }

  /// With its line end. Nothing if a quote is open and may yet close after the text.
  std::optional<std::size_t> record_size(std::string_view text) const {
    const std::size_t first_line = line_size(text);
    if (first_line > max_bytes_ || dialect_.is_comment(text) ||
        !text.substr(0, first_line).contains(dialect_.quote)) {
      return first_line;
    }
    const std::size_t limit = max_bytes_ + 1;
    CsvScanner scanner(text.substr(0, limit), dialect_);
    std::size_t cells = 0;
    CsvStop stop = CsvStop::delimiter;
    for (CsvCell cell; stop == CsvStop::delimiter;) {
      stop = scanner.next(cell);
      if (++cells > columns_ && (cell.quoted || !trimmed(cell.text).empty())) return first_line;
    }
    if (stop == CsvStop::open_quote && text.size() < limit) return std::nullopt;
    const bool ended =
        stop == CsvStop::line_end || (stop == CsvStop::text_end && text.size() < limit);
    return ended && cells >= columns_ ? scanner.offset() : first_line;
  }

  bool ends_within_quotes(std::string_view line, bool begins_within_quotes) const {
    CsvScanner scanner(line, dialect_);
    CsvCell cell;
    CsvStop stop = begins_within_quotes ? scanner.next_within_quotes(cell) : CsvStop::delimiter;
    while (stop == CsvStop::delimiter) stop = scanner.next(cell);
    return stop == CsvStop::open_quote;
  }

  /// The end of the last line that ends a record whether or not it began inside quotes. Nearly any
  /// line with a quoted cell is such, which spares a scan of all that comes before it.
  std::size_t certain_boundary(std::string_view lines) const {
    for (std::size_t quote = 0; (quote = find_last(lines, dialect_.quote)) != kNone;) {
      const std::size_t start = find_last(lines.substr(0, quote), dialect_.line_end) + 1;
      const std::string_view line = lines.substr(start, line_size(lines.substr(start)));
      if (!ends_within_quotes(line, false) && !ends_within_quotes(line, true)) {
        return start + line.size();
      }
      lines = lines.substr(0, start);
    }
    return 0;
  }

  CsvDialect dialect_;
  std::size_t columns_;
  std::size_t max_bytes_;
};

}  // namespace

std::unique_ptr<Framer> make_csv_framer(const CsvHeader& header, std::size_t max_record_bytes) {
  return std::make_unique<CsvFramer>(header, max_record_bytes);
}

}  // namespace millrace
