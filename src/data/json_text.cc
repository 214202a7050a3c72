#include "data/json_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/base64.h>

#include "base/lanes.h"

namespace millrace {
namespace {

namespace chrono = std::chrono;

/// Appends what `spell` writes at a pointer, which is at most `most` bytes and ends where it says.
[[gnu::always_inline]] inline void write_up_to(std::size_t most, std::string& out, auto spell) {
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + most,
                           [&](char* text, std::size_t) { return spell(text + start) - text; });
}

/// Room for any number or time.
constexpr std::size_t kLongestScalar = 40;

char* spell_number(auto number, char* at) {
  return std::to_chars(at, at + kLongestScalar, number).ptr;
}

char* spell_real(double number, char* at) {
  if (!std::isfinite(number)) {
    const std::string_view word = std::isnan(number) ? "NaN"
                                  : number > 0       ? "Infinity"
                                                     : "-Infinity";
    return std::ranges::copy(word, at).out;
  }
  char* end = spell_number(number, at);
  // So that a reader without a schema gets a real number back.
  if (std::none_of(at, end, [](char letter) { return letter == '.' || letter == 'e'; })) {
    *end++ = '.';
    *end++ = '0';
  }
  return end;
}

/// A mark, and then exactly so many digits.
template <int Digits>
char* spell_part(char mark, unsigned number, char* at) {
  *at = mark;
#pragma GCC unroll 6
  for (int place = Digits; place > 0; --place, number /= 10) {
    at[place] = static_cast<char>('0' + number % 10);
  }
  return at + Digits + 1;
}

char* spell_date(chrono::sys_days day, char* at) {
  const chrono::year_month_day date(day);
  const int year = static_cast<int>(date.year());
  if (year < 0) *at++ = '-';
  const unsigned digits = std::abs(year);
  if (digits > 9999) *at++ = static_cast<char>('0' + digits / 10'000);
  at = spell_part<3>(static_cast<char>('0' + digits / 1000 % 10), digits, at);
  at = spell_part<2>('-', static_cast<unsigned>(date.month()), at);
  return spell_part<2>('-', static_cast<unsigned>(date.day()), at);
}

char* spell_time(Duration since_midnight, char* at) {
  const chrono::hh_mm_ss time(since_midnight);
  const auto hours = static_cast<unsigned>(time.hours().count());
  at = spell_part<1>(static_cast<char>('0' + hours / 10), hours, at);
  at = spell_part<2>(':', time.minutes().count(), at);
  at = spell_part<2>(':', time.seconds().count(), at);
  const auto micros = static_cast<unsigned>(time.subseconds().count());
  if (micros % 1000 != 0) return spell_part<6>('.', micros, at);
  return micros != 0 ? spell_part<3>('.', micros / 1000, at) : at;
}

char* spell_timestamp(Timestamp time, char* at) {
  if (time <= kBeginningOfTime || time >= kEndOfTime - Duration{1}) {
    return std::ranges::copy(std::string_view(time <= kBeginningOfTime ? "-infinity" : "infinity"),
                             at)
        .out;
  }
  const auto day = chrono::floor<chrono::days>(time);
  at = spell_date(day, at);
  *at++ = 'T';
  at = spell_time(time - day, at);
  *at++ = 'Z';
  return at;
}

bool needs_escapes(std::string_view text) {
  return any_lane(text, [](Lanes lanes) {
    return lanes_below(lanes, ' ') | lanes_equal_to(lanes, '"') | lanes_equal_to(lanes, '\\');
  });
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

/// What is neither text nor nested. `Quoted` puts quotes around all that JSON has no literal for.
template <bool Quoted>
[[gnu::flatten]] void write_scalar(Kind kind, const arrow::Array& column, std::int64_t row,
                                   std::string& out) {
  write_up_to(kLongestScalar + 2, out, [&](char* at) {
    const auto as_text = [&](auto spell, auto value) {
      if (Quoted) *at++ = '"';
      at = spell(value, at);
      if (Quoted) *at++ = '"';
      return at;
    };
    switch (kind) {
      case Kind::integer: return spell_number(value_at<arrow::Int64Array>(column, row), at);
      case Kind::boolean: {
        const bool value = value_at<arrow::BooleanArray>(column, row);
        std::memcpy(at, value ? "true" : "false", 5);
        return at + 5 - value;
      }
      case Kind::real: {
        const double value = value_at<arrow::DoubleArray>(column, row);
        return std::isfinite(value) ? spell_real(value, at) : as_text(spell_real, value);
      }
      case Kind::date:
        return as_text(spell_date,
                       chrono::sys_days(chrono::days(value_at<arrow::Date32Array>(column, row))));
      case Kind::time:
        return as_text(spell_time, Duration(value_at<arrow::Time64Array>(column, row)));
      default:
        return as_text(spell_timestamp,
                       Timestamp(Duration(value_at<arrow::TimestampArray>(column, row))));
    }
  });
}

template <bool Quoted>
void write_value(const arrow::Array& column, std::int64_t row, std::string& out) {
  const auto write_text = [&](std::string_view text) {
    Quoted ? write_json_string(text, out) : void(out += text);
  };
  if (column.IsNull(row)) {
    out += Quoted ? "null" : "NULL";
    return;
  }
  switch (const Kind kind = kind_of(*column.data()->type)) {
    case Kind::decimal:
      out += static_cast<const arrow::Decimal128Array&>(column).FormatValue(row);
      return;
    case Kind::text: return write_text(value_at<arrow::StringArray>(column, row));
    case Kind::bytes:
      return write_text(arrow::util::base64_encode(value_at<arrow::BinaryArray>(column, row)));
    case Kind::record:
      return write_object(column.data()->type->fields(),
                          static_cast<const arrow::StructArray&>(column).fields(), row, out);
    case Kind::list: return write_list(static_cast<const arrow::ListArray&>(column), row, out);
    default: return write_scalar<Quoted>(kind, column, row, out);
  }
}

}  // namespace

void write_json_string(std::string_view text, std::string& out) {
  if (!needs_escapes(text)) [[likely]] {
    return write_up_to(text.size() + 2, out, [&](char* at) {
      *at++ = '"';
      at = std::ranges::copy(text, at).out;
      *at++ = '"';
      return at;
    });
  }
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
  write_value</*Quoted=*/false>(column, row, out);
}

void write_json_value(const arrow::Array& column, std::int64_t row, std::string& out) {
  write_value</*Quoted=*/true>(column, row, out);
}

void write_json_row(const arrow::RecordBatch& columns, RowId row, std::string& out) {
  write_object(columns.schema()->fields(), columns.columns(), row, out);
}

std::string format_timestamp(Timestamp time) {
  std::string text;
  write_up_to(kLongestScalar, text, [&](char* at) { return spell_timestamp(time, at); });
  return text;
}

}  // namespace millrace
