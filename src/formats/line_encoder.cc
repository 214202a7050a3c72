#include "formats/line_encoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "base/lanes.h"
#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "formats/scanner.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Puts an apostrophe before the field that runs from `start` to the end of `out`, if a spreadsheet
/// would otherwise compute it.
void disarm_formula(std::size_t start, std::string& out) {
  // East Asian spreadsheets also take the wide forms.
  constexpr auto kOpenings =
      std::to_array<std::string_view>({"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"});
  const std::string_view field = trimmed(std::string_view(out).substr(start));
  if (std::ranges::any_of(kOpenings, [&](auto opening) { return field.starts_with(opening); })) {
    out.insert(start, 1, '\'');
  }
}

/// Quotes the CSV field that runs from `start` to the end of `out`, if a reader would otherwise
/// split it, trim it or take it for NULL.
void quote_field(std::size_t start, const Encoding& encoding, std::string& out) {
  const std::string_view field = std::string_view(out).substr(start);
  const auto mark_special = [&](Lanes lanes) {
    const auto mark = [lanes](auto... letters) { return (lanes_equal_to(lanes, letters) | ...); };
    // A spreadsheet may split at several delimiters at once.
    return mark(encoding.delimiter, '"', '\n', '\r') |
           (encoding.spreadsheet ? mark(',', ';', '\t') : 0);
  };
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  if (!field.empty() && !is_blank(field.front()) && !is_blank(field.back()) &&
      !field.starts_with(kByteOrderMark) && !any_lane(field, mark_special)) {
    return;
  }
  // Grows in place, from the back.
  std::size_t from = out.size();
  out.append(2 + std::ranges::count(field, '"'), '"');
  for (std::size_t to = out.size() - 1; from > start;) {
    const char letter = out[--from];
    out[--to] = letter;
    if (letter == '"') out[--to] = '"';
  }
  out[start] = '"';
}

bool may_need_quotes(Kind kind, char delimiter) {
  const bool is_in_no_number_or_time = std::string_view(",;|\t").contains(delimiter);
  return !is_in_no_number_or_time || kind == Kind::text || kind == Kind::bytes ||
         kind == Kind::record || kind == Kind::list;
}

bool is_number(const arrow::Array& column) {
  const Kind kind = kind_of(*column.data()->type);
  return kind == Kind::integer || kind == Kind::real || kind == Kind::decimal;
}

void write_text(const arrow::Array& column, RowId row, std::string& out) {
  if (column.IsNull(row)) return;
  if (kind_of(*column.data()->type) == Kind::bytes) {
    out += static_cast<const arrow::BinaryArray&>(column).GetView(row);
  } else {
    write_plain_value(column, row, out);
  }
}

std::string csv_header(const arrow::Schema& schema, const Encoding& encoding) {
  std::string header;
  for (const auto& field : schema.fields()) {
    if (!header.empty()) header += encoding.delimiter;
    const std::size_t start = header.size();
    header += field->name();
    if (encoding.spreadsheet) disarm_formula(start, header);
    quote_field(start, encoding, header);
  }
  return header + '\n';
}

}  // namespace

LineEncoder::LineEncoder(const Encoding& encoding, const arrow::Schema& schema)
    : encoding_(encoding) {
  switch (encoding.format) {
    case OutputFormat::json:
      for (const auto& field : schema.fields()) {
        std::string member = members_.empty() ? "" : ",";
        write_json_string(field->name(), member);
        members_.push_back(member + ':');
      }
      return;
    case OutputFormat::csv:
      if (schema.num_fields() == 0) throw PipelineError("CSV cannot hold rows with no fields.");
      if (std::string_view("\"\r\n").contains(encoding.delimiter)) {
        throw PipelineError("a quote or a line break cannot be the `delimiter`.", "delimiter");
      }
      for (const auto& field : schema.fields()) {
        may_need_quotes_.push_back(may_need_quotes(kind_of(*field->type()), encoding.delimiter));
      }
      if (encoding.spreadsheet) header_ = kByteOrderMark;
      if (encoding.header) header_ += csv_header(schema, encoding);
      return;
    case OutputFormat::text:
      if (schema.num_fields() == 1) return;
      throw PipelineError(
          message("a line of text is one field, and these rows have {} ({}). Make one with "
                  "MapToFields, or write JSON or CSV.",
                  schema.num_fields(), join(schema.field_names())));
    case OutputFormat::parquet:
      throw PipelineError("Parquet cannot be printed. Give a `path` for its files.", "path");
  }
}

std::string LineEncoder::encode(const Batch& batch) const {
  const arrow::ArrayVector& columns = batch.columns->columns();
  constexpr std::size_t kRowsToJudgeBy = 32;
  std::string out;
  for (std::size_t written = 0; const RowId row : batch.rows()) {
    write(columns, row, out);
    out += '\n';
    // Growing by steps would copy the text again and again.
    if (++written == kRowsToJudgeBy) {
      const std::size_t likely = out.size() / kRowsToJudgeBy * batch.size() * 9 / 8;
      out.reserve(std::min<std::size_t>(likely, 64 * kMiB));
    }
  }
  return out;
}

void LineEncoder::write(const arrow::ArrayVector& columns, RowId row, std::string& out) const {
  if (encoding_.format == OutputFormat::json) {
    write_json(columns, row, out);
  } else if (encoding_.format == OutputFormat::csv) {
    write_csv(columns, row, out);
  } else {
    write_text(*columns.front(), row, out);
  }
}

void LineEncoder::write_json(const arrow::ArrayVector& columns, RowId row, std::string& out) const {
  out += '{';
  for (std::size_t i = 0; i < columns.size(); ++i) {
    write_json_value(*columns[i], row, out += members_[i]);
  }
  out += '}';
}

void LineEncoder::write_csv(const arrow::ArrayVector& columns, RowId row, std::string& out) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i > 0) out += encoding_.delimiter;
    if (columns[i]->IsNull(row)) {
      // Alone it would be a blank line, which readers skip.
      if (columns.size() == 1) out += "\"\"";
      continue;
    }
    const std::size_t start = out.size();
    write_plain_value(*columns[i], row, out);
    if (encoding_.spreadsheet && !is_number(*columns[i])) disarm_formula(start, out);
    if (may_need_quotes_[i]) quote_field(start, encoding_, out);
  }
}

}  // namespace millrace
