#include "formats/layout.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "formats/row_builder.h"
#include "formats/scanner.h"
#include "formats/transcoder.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

void refuse_other_kinds(const Head& head) {
  constexpr auto kSignatures = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\x1F\x8B", "is packed with gzip. Pass it through `gunzip`."},
      {"\x28\xB5\x2F\xFD", "is packed with zstd. Pass it through `unzstd`."},
      {"PAR1\x15", "is Parquet. Read it with ReadFromParquet."},
      {"PK\x03\x04", "is a zip archive or a workbook. Unpack it, or save it as CSV."},
      {"\xD0\xCF\x11\xE0", "is a workbook. Save it as CSV."},
      {"\xFD"
       "7zXZ",
       "is packed with xz. Unpack it, or pack it with gzip or zstd."},
      {"BZh91AY", "is packed with bzip2. Unpack it, or pack it with gzip or zstd."},
  });
  for (const auto& [signature, complaint] : kSignatures) {
    if (head.bytes.starts_with(signature)) throw JobError(message("{} {}", head.name, complaint));
  }
}

/// Its zero bytes are good UTF-8, so nothing else would refuse it.
void refuse_unmarked_utf16(const Head& head) {
  std::string shape(head.bytes.substr(0, 6));
  for (char& byte : shape) byte = byte == '\0' ? '0' : 'x';
  if (shape != "x0x0x0" && shape != "0x0x0x") return;
  throw JobError(message("{} looks like UTF-16 with no byte-order mark. Set `encoding: {}`.",
                         head.name, shape.starts_with('x') ? "utf-16le" : "utf-16be"));
}

void check_header(const CsvHeader& header, std::string_view file, const ReadOptions& options) {
  if (header.names.size() > kMostCsvColumns) {
    throw JobError(
        message("{} has more than {} columns, the limit. Check its `delimiter` and its line ends.",
                file, format_count(kMostCsvColumns)));
  }
  if (!std::ranges::all_of(header.names, is_utf8)) {
    throw JobError(
        message("the header of {} is not {}. {}.", file, options.encoding_name(), kEncodingAdvice));
  }
}

/// A comment or a Markdown fence is a dead letter, and says nothing of what follows it.
std::string_view past_remarks(std::string_view text, char line_end) {
  text = trimmed(text);
  while (!text.empty() && std::string_view("/#`").contains(text.front())) {
    text = trimmed(text.substr(std::min(text.find(line_end), text.size())));
  }
  return text;
}

/// Whether the text is an array of objects or pretty-printed, rather than JSON Lines with or
/// without a broken first line. Nothing if it is too early to tell.
std::optional<bool> spans_lines(std::string_view text, char line_end, bool complete) {
  text = past_remarks(text, line_end);
  const std::string_view first = trimmed(text.substr(0, text.find(line_end)));
  const std::string_view later = trimmed(text.substr(first.size()));
  const std::optional<bool> unless_more = complete ? std::optional(false) : std::nullopt;
  if (first.empty()) return unless_more;
  if (first.starts_with('[')) {
    const std::string_view items = trimmed(text.substr(1));
    if (items.empty()) return unless_more;
    if (first.ends_with(']') && later.starts_with('{')) return false;
    return items.starts_with('{') || items.starts_with(']');
  }
  if (!first.starts_with('{') || first.ends_with('}')) return false;
  if (later.empty()) return unless_more;
  const bool is_indented = text[text.size() - later.size() - 1] != line_end;
  return later.starts_with('"') || (first.ends_with('[') && is_indented);
}

}  // namespace

std::optional<Layout> find_layout(const Head& head, const ReadOptions& options,
                                  const arrow::Schema* declared) {
  refuse_other_kinds(head);
  refuse_unmarked_utf16(head);
  const std::string_view text = without_bom(head.bytes);
  Layout layout{.header_bytes = head.bytes.size() - text.size()};
  if (options.format == RecordFormat::csv) {
    layout.csv = find_csv_header(text, head.complete, options.csv, declared);
    if (!layout.csv) return std::nullopt;
    check_header(*layout.csv, head.name, options);
    layout.header_bytes += layout.csv->size;
    layout.header_lines =
        std::ranges::count(text.substr(0, layout.csv->size), layout.csv->dialect.line_end);
    layout.framer = make_csv_framer(*layout.csv, options.max_record_bytes);
  } else if (options.format == RecordFormat::json) {
    const char line_end = line_end_of(text);
    const std::optional<bool> spans = spans_lines(text, line_end, head.complete);
    if (!spans) return std::nullopt;
    layout.framer = *spans ? make_json_value_framer(line_end) : make_json_line_framer(line_end);
  } else {
    if (!head.complete && !text.contains('\n')) return std::nullopt;
    layout.framer = make_line_framer(line_end_of(text));
  }
  return layout;
}

std::unique_ptr<Decoder> make_decoder(const Decoding& decoding, const Layout& layout) {
  if (layout.csv) return make_csv_decoder(decoding, *layout.csv);
  if (decoding.options.format == RecordFormat::json) return make_json_decoder(decoding);
  return make_text_decoder(decoding);
}

}  // namespace millrace
