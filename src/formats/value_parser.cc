#include "formats/value_parser.h"

#include <array>
#include <limits>

#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/basic_decimal.h>

#include "base/text.h"
#include "formats/schema.h"

namespace millrace {
namespace {

template <class T>
Parsed<void> append(const Parsed<T>& value, ColumnBuilder& column) {
  if (!value) return std::unexpected(value.error());
  column.append(*value);
  return {};
}

Parsed<bool> parse_boolean(std::string_view text) {
  if (text == "true") return true;
  if (text == "false") return false;
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return same_word(text, word); });
  };
  if (is_one_of({"false", "0", "f", "no", "n"})) return false;
  if (is_one_of({"true", "1", "t", "yes", "y"})) return true;
  return kMisspelled;
}

Parsed<Int128> exactly(const Numeral& numeral, int scale) {
  const std::optional<Numeral::Scaled> scaled = numeral.scaled(scale);
  if (!scaled) return kOutOfRange;
  if (!scaled->exact) return std::unexpected(Misfit::would_round);
  return scaled->value;
}

Parsed<std::int64_t> narrowed(Int128 value) {
  if (value != static_cast<std::int64_t>(value)) return kOutOfRange;
  return static_cast<std::int64_t>(value);
}

Parsed<Int128> decimal_of(const Numeral& numeral, const arrow::DataType& type) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return exactly(numeral, decimal.scale()).and_then([&](Int128 value) -> Parsed<Int128> {
    const arrow::BasicDecimal128 digits(static_cast<std::int64_t>(value >> 64),
                                        static_cast<std::uint64_t>(value));
    if (!digits.FitsInPrecision(decimal.precision())) return kOutOfRange;
    return value;
  });
}

Parsed<Timestamp> time_since_1970(const Numeral& numeral, const arrow::DataType& declared) {
  const auto& type = static_cast<const arrow::TimestampType&>(declared);
  const bool has_unit = type.timezone().empty();
  constexpr auto kPlacesToMicros = std::to_array({6, 3, 0, -3});
  const auto scaled = numeral.scaled(kPlacesToMicros[has_unit ? type.unit() : 0]);
  const Parsed<std::int64_t> micros = scaled ? narrowed(scaled->value) : kOutOfRange;
  // With no unit declared, only the seconds of 1973 to 5138 can be nothing else.
  if (!has_unit && (!micros || *micros < 1e14 || *micros >= 1e17)) {
    return std::unexpected(Misfit::unit_unknown);
  }
  if (!micros || !is_ordinary_time(Timestamp(Duration(*micros)))) return kOutOfRange;
  return Timestamp(Duration(*micros));
}

Parsed<void> append_base64(std::string_view text, ColumnBuilder& column) {
  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  const auto is_base64 = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '+' || letter == '/';
  };
  if (digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_base64)) return kMisspelled;
  std::string padded(digits);
  padded.append(-digits.size() % 4, '=');
  column.append_text(arrow::util::base64_decode(padded));
  return {};
}

/// A spreadsheet's 1.23E+15 is its rounding of a number too wide for its column.
bool may_be_rounded(const Numeral& numeral) {
  constexpr int kDigitsInAColumn = 8;
  const int exponent = numeral.exponent.value_or(0);
  return exponent >= kDigitsInAColumn && exponent > std::ssize(numeral.fraction);
}

/// What a spreadsheet saves for a date from 1954 to 2064 in a cell that has lost its format.
bool looks_like_day_count(std::string_view text) {
  const Parsed<double> days = parse_real(text);
  return days && *days >= 20'000 && *days < 60'000;
}

std::string_view spelling_advice(Kind kind, std::string_view text) {
  switch (kind) {
    case Kind::integer:
    case Kind::real:
    case Kind::decimal:
      return text.contains(',') || has_doubtful_marks(text)
                 ? ". Say what its marks mean with `decimal` or `thousands`"
                 : "";
    case Kind::bytes: return ". Bytes are written in base64";
    case Kind::text: return ". Declare it as JSON to keep it as text";
    case Kind::date: return ". Write it like 2026-03-20";
    case Kind::time: return ". Write it like 14:30:00";
    case Kind::timestamp: return ". Write it like 2026-03-20T14:30:00Z";
    default: return "";
  }
}

std::string complaint(Misfit misfit, std::string_view shown, const ColumnBuilder& column) {
  const std::string type = excerpt(type_name(*widened(column.declared().type())));
  const std::string_view text =
      shown.starts_with('"') ? trimmed(shown.substr(1, shown.size() - 2)) : shown;
  const bool is_date = column.kind() == Kind::date || misfit == Misfit::unit_unknown;
  if (is_date && looks_like_day_count(text)) {
    return "may be a spreadsheet's count of days. Format the column as dates and save it again";
  }
  switch (misfit) {
    case Misfit::spelling:
      return message("is not of type {}{}", type, spelling_advice(column.kind(), text));
    case Misfit::out_of_range:
      if (column.kind() == Kind::timestamp) return "is not a time in the years 1 to 9999";
      return message("is out of range for {}", type);
    case Misfit::would_round: return message("{} cannot hold without rounding", type);
    case Misfit::would_change: return message("{} cannot hold unchanged", type);
    case Misfit::ambiguous_number:
      return message(
          "may be rounded or have thousands separators. Write it plainly for {}, or set `decimal` "
          "and `thousands`",
          type);
    case Misfit::ambiguous_date:
      return "could have the day or the month first. Set `dayfirst` to true or false";
    case Misfit::short_year:
      return "has a year of two digits. Set `dayfirst` to true or false to read it as one from "
             "1969 "
             "to 2068";
    case Misfit::unit_unknown:
      return "is not plainly seconds since 1970. Declare the field as TIMESTAMP_SECONDS, "
             "TIMESTAMP_MILLIS, TIMESTAMP_MICROS or TIMESTAMP_NANOS";
  }
  std::unreachable();
}

}  // namespace

bool is_finer_than_micros(std::string_view time) {
  const std::size_t mark = time.find_last_of(".,");
  if (mark == std::string_view::npos) return false;
  const std::string_view digits = Scanner(time.substr(mark + 1)).take_while(is_digit);
  return digits.find_first_not_of('0', 6) != std::string_view::npos;
}

ValueParser::ValueParser(const Spelling& spelling, bool inferred)
    : times_(spelling),
      decimal_mark_(spelling.decimal.value_or('.')),
      thousands_(spelling.thousands),
      leaves_comma_open_(spelling.leaves_comma_open()),
      inferred_(inferred) {}

Parsed<void> ValueParser::convert(std::string_view text, ColumnBuilder& column) {
  text = trimmed(text);
  switch (column.kind()) {
    case Kind::timestamp: return append(timestamp(text, column), column);
    case Kind::boolean: return append(parse_boolean(text), column);
    case Kind::time: return append(TimeParser::time(text), column);
    case Kind::bytes: return append_base64(text, column);
    case Kind::date:
      return append(times_.date(text).transform([](std::chrono::sys_days day) {
        return static_cast<std::int32_t>(day.time_since_epoch().count());
      }),
                    column);
    default: break;
  }
  text = without_thousands(text, thousands_, digits_);
  const char mark =
      leaves_comma_open_ && text.contains(',') && has_decimal_comma(text) ? ',' : decimal_mark_;
  const bool is_integer = column.kind() == Kind::integer;
  if (is_integer || doubts_points_) {
    const std::optional<Numeral> numeral = Numeral::of(text, mark);
    if (numeral && (numeral->looks_like_thousands() || (is_integer && may_be_rounded(*numeral)))) {
      return std::unexpected(Misfit::ambiguous_number);
    }
  }
  return append_numeric(text, mark, column);
}

Parsed<void> ValueParser::append_number(std::string_view text, ColumnBuilder& column) const {
  if (column.kind() == Kind::text) {
    column.append_text(text);
    return {};
  }
  if (column.kind() == Kind::boolean) return append(parse_boolean(text), column);
  return append_numeric(text, '.', column);
}

Parsed<void> ValueParser::append_numeric(std::string_view text, char mark,
                                         ColumnBuilder& column) const {
  const bool is_real = column.kind() == Kind::real;
  if (is_real && !inferred_) return append(parse_real(text, mark), column);
  const std::optional<Numeral> numeral = Numeral::of(text, mark);
  if (!numeral) return kMisspelled;
  if (inferred_ && (numeral->looks_like_code() || (is_real && !fits_real(*numeral)))) {
    return std::unexpected(Misfit::would_change);
  }
  switch (column.kind()) {
    case Kind::real: return append(parse_real(text, mark), column);
    case Kind::integer: return append(exactly(*numeral, 0).and_then(narrowed), column);
    case Kind::decimal: return append(decimal_of(*numeral, *column.declared().type()), column);
    case Kind::timestamp:
      return append(time_since_1970(*numeral, *column.declared().type()), column);
    default: return kMisspelled;
  }
}

Parsed<Timestamp> ValueParser::timestamp(std::string_view text, const ColumnBuilder& column) {
  if (inferred_ && is_finer_than_micros(text)) return std::unexpected(Misfit::would_round);
  const auto& type = static_cast<const arrow::TimestampType&>(*column.declared().type());
  // 20260320 is a date, unless the field is declared as a count.
  if (!type.timezone().empty()) {
    if (const Parsed<Timestamp> time = times_.timestamp(text)) return time;
  }
  const std::optional<Numeral> numeral = Numeral::of(text, decimal_mark_);
  return numeral ? time_since_1970(*numeral, type) : times_.timestamp(text);
}

std::string ValueParser::explain(Misfit misfit, std::string_view path, std::string_view shown,
                                 const ColumnBuilder& column) const {
  return message(
      "`{}` is {}, which {}{}", path, excerpt(shown), complaint(misfit, shown, column),
      inferred_ ? ". The type was inferred from the first records: declare a `schema`" : "");
}

}  // namespace millrace
