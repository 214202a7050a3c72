#include "data/json_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/base64.h>

namespace millrace {
namespace {

namespace chrono = std::chrono;

void write_number(auto number, std::string& out) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void write_padded(std::int64_t number, std::size_t width, std::string& out) {
  const std::string digits = std::to_string(number);
  if (digits.size() < width) out.append(width - digits.size(), '0');
  out += digits;
}

void write_real(double number, std::string& out) {
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const std::size_t start = out.size();
  write_number(number, out);
  // So that a reader without a schema gets a real number back.
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

void write_date(chrono::sys_days day, std::string& out) {
  const chrono::year_month_day date(day);
  write_padded(static_cast<int>(date.year()), 4, out);
  write_padded(static_cast<unsigned>(date.month()), 2, out += '-');
  write_padded(static_cast<unsigned>(date.day()), 2, out += '-');
}

void write_time(Duration since_midnight, std::string& out) {
  const chrono::hh_mm_ss time(since_midnight);
  write_padded(time.hours().count(), 2, out);
  write_padded(time.minutes().count(), 2, out += ':');
  write_padded(time.seconds().count(), 2, out += ':');
  const std::int64_t micros = time.subseconds().count();
  if (micros % 1000 != 0) {
    write_padded(micros, 6, out += '.');
  } else if (micros != 0) {
    write_padded(micros / 1000, 3, out += '.');
  }
}

void write_timestamp(Timestamp time, std::string& out) {
  if (time <= kBeginningOfTime || time >= kEndOfTime - Duration{1}) {
    out += time <= kBeginningOfTime ? "-infinity" : "infinity";
    return;
  }
  const auto day = chrono::floor<chrono::days>(time);
  write_date(day, out);
  write_time(time - day, out += 'T');
  out += 'Z';
}

template <class Array>
auto value_at(const arrow::Array& column, std::int64_t row) {
  return static_cast<const Array&>(column).GetView(row);
}

void write_object(const arrow::FieldVector& fields, const arrow::ArrayVector& columns,
                  std::int64_t row, std::string& out) {
  out += '{';
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) out += ',';
    write_json_string(fields[i]->name(), out);
    write_json_value(*columns[i], row, out += ':');
  }
  out += '}';
}

void write_list(const arrow::ListArray& list, std::int64_t row, std::string& out) {
  out += '[';
  for (auto item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
    if (item > list.value_offset(row)) out += ',';
    write_json_value(*list.values(), item, out);
  }
  out += ']';
}

bool needs_quotes(Kind kind, const arrow::Array& column, std::int64_t row) {
  if (kind == Kind::real) return !std::isfinite(value_at<arrow::DoubleArray>(column, row));
  return kind == Kind::bytes || kind == Kind::date || kind == Kind::time || kind == Kind::timestamp;
}

}  // namespace

void write_json_string(std::string_view text, std::string& out) {
  out += '"';
  const char* unwritten = text.begin();
  for (const char& letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && letter != '"' && letter != '\\') continue;
    out.append(std::exchange(unwritten, &letter + 1), &letter) += '\\';
    if (const auto known = std::string_view("\"\\\n\r\t").find(letter);
        known != std::string::npos) {
      out += R"("\nrt)"[known];
    } else {
      out.append(byte < 16 ? "u000" : "u001") += "0123456789abcdef"[byte & 15];
    }
  }
  out.append(unwritten, text.end()) += '"';
}

void write_plain_value(const arrow::Array& column, std::int64_t row, std::string& out) {
  if (column.IsNull(row)) {
    out += "NULL";
    return;
  }
  switch (kind_of(*column.data()->type)) {
    case Kind::boolean:
      out += value_at<arrow::BooleanArray>(column, row) ? "true" : "false";
      return;
    case Kind::integer: return write_number(value_at<arrow::Int64Array>(column, row), out);
    case Kind::real: return write_real(value_at<arrow::DoubleArray>(column, row), out);
    case Kind::decimal:
      out += static_cast<const arrow::Decimal128Array&>(column).FormatValue(row);
      return;
    case Kind::text: out += value_at<arrow::StringArray>(column, row); return;
    case Kind::bytes:
      out += arrow::util::base64_encode(value_at<arrow::BinaryArray>(column, row));
      return;
    case Kind::date:
      return write_date(chrono::sys_days(chrono::days(value_at<arrow::Date32Array>(column, row))),
                        out);
    case Kind::time: return write_time(Duration(value_at<arrow::Time64Array>(column, row)), out);
    case Kind::timestamp:
      return write_timestamp(Timestamp(Duration(value_at<arrow::TimestampArray>(column, row))),
                             out);
    case Kind::record:
      return write_object(column.type()->fields(),
                          static_cast<const arrow::StructArray&>(column).fields(), row, out);
    case Kind::list: return write_list(static_cast<const arrow::ListArray&>(column), row, out);
  }
}

void write_json_value(const arrow::Array& column, std::int64_t row, std::string& out) {
  const Kind kind = kind_of(*column.data()->type);
  if (column.IsNull(row)) {
    out += "null";
  } else if (kind == Kind::text) {
    write_json_string(value_at<arrow::StringArray>(column, row), out);
  } else if (needs_quotes(kind, column, row)) {
    write_plain_value(column, row, out += '"');
    out += '"';
  } else {
    write_plain_value(column, row, out);
  }
}

void write_json_row(const arrow::RecordBatch& columns, RowId row, std::string& out) {
  write_object(columns.schema()->fields(), columns.columns(), row, out);
}

std::string format_timestamp(Timestamp time) {
  std::string text;
  write_timestamp(time, text);
  return text;
}

}  // namespace millrace
