#include "formats/numbers.h"

#include <charconv>
#include <limits>
#include <string>

namespace millrace {

std::optional<Numeral> Numeral::of(std::string_view text, char decimal_mark) {
  Scanner in(text);
  // Built where the caller wants it, since copying what was just written a byte at a time stalls.
  std::optional<Numeral> result(std::in_place);
  Numeral& numeral = *result;
  numeral.negative = in.take('-');
  numeral.has_plus = !numeral.negative && in.take('+');
  numeral.whole = in.take_while(is_digit);
  numeral.has_mark = in.take(decimal_mark);
  numeral.fraction = in.take_while(is_digit);
  bool has_digits = !numeral.whole.empty() || !numeral.fraction.empty();
  if (in.take('e') || in.take('E')) {
    const bool negative = in.take('-');
    if (!negative) in.take('+');
    const std::string_view digits = in.take_while(is_digit);
    has_digits = has_digits && !digits.empty();
    // Past any record's length, so that capping it changes no verdict.
    constexpr std::int64_t kHuge = 2'000'000'000;
    std::int64_t size = 0;
    for (const char digit : digits) size = std::min(size * 10 + (digit - '0'), kHuge);
    numeral.exponent = static_cast<int>(negative ? -size : size);
  }
  if (!has_digits || !in.done()) result.reset();
  return result;
}

std::optional<Numeral::Scaled> Numeral::scaled(int scale) const {
  constexpr Int128 kSmallestOf38Digits =
      Int128{10'000'000'000'000'000'000ULL} * 1'000'000'000'000'000'000;
  std::int64_t places = std::ssize(whole) + exponent.value_or(0) + scale;
  Scaled result;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (places-- <= 0) {
        result.exact = result.exact && digit == '0';
      } else if (result.value >= kSmallestOf38Digits) {
        return std::nullopt;
      } else {
        result.value = result.value * 10 + (digit - '0');
      }
    }
  }
  for (; places > 0 && result.value != 0; --places) {
    if (result.value >= kSmallestOf38Digits) return std::nullopt;
    result.value *= 10;
  }
  if (negative) result.value = -result.value;
  return result;
}

int Numeral::significant_digits() const {
  int seen = 0;
  int significant = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (seen > 0 || digit != '0') ++seen;
      if (digit != '0') significant = seen;
    }
  }
  return significant;
}

bool is_json_number(std::string_view text) {
  const std::optional<Numeral> numeral = Numeral::of(text);
  return numeral && !numeral->whole.empty() && !numeral->looks_like_code() &&
         numeral->has_mark != numeral->fraction.empty();
}

bool has_decimal_comma(std::string_view text) {
  const std::optional<Numeral> numeral = Numeral::of(text, ',');
  return numeral && !numeral->whole.empty() && !numeral->fraction.empty() &&
         !numeral->looks_like_thousands();
}

std::string_view without_thousands(std::string_view text, std::optional<char> separator,
                                   std::string& scratch) {
  if (!separator || (separator != ' ' && !text.contains(*separator))) return text;
  Scanner in(text);
  // Where thousands are set apart by a space, spreadsheets write one that does not break.
  const auto take_separator = [&] {
    return in.take(*separator) || (separator == ' ' && (in.take("\u00A0") || in.take("\u202F")));
  };
  scratch = in.take('-') ? "-" : "";
  const std::string_view first = in.take_while(is_digit);
  if (first.empty() || first.size() > 3 || first.front() == '0') return text;
  scratch += first;
  while (take_separator()) {
    const std::string_view group = in.take_while(is_digit);
    if (group.size() != 3) return text;
    scratch += group;
  }
  return scratch += in.rest();
}

bool has_doubtful_marks(std::string_view text) {
  std::string scratch;
  const auto is_number = [&](char thousands) {
    const std::string_view digits = without_thousands(text, thousands, scratch);
    return Numeral::of(digits) || Numeral::of(digits, ',');
  };
  return !Numeral::of(text) && std::ranges::any_of(std::string_view(",. '"), is_number);
}

Parsed<double> parse_real(std::string_view text, char decimal_mark) {
  std::string respelled;
  if (decimal_mark != '.') {
    if (text.contains('.')) return std::unexpected(Misfit::ambiguous_number);
    respelled = text;
    std::ranges::replace(respelled, decimal_mark, '.');
    text = respelled;
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) {
    return kMisspelled;
  }
  if (error != std::errc()) return kOutOfRange;
  return value;
}

bool fits_real(const Numeral& numeral) {
  if (numeral.whole.size() + numeral.fraction.size() <= std::numeric_limits<double>::digits10)
    return true;
  if (!numeral.is_plain_integer()) {
    return numeral.significant_digits() <= std::numeric_limits<double>::max_digits10;
  }
  const std::optional<Numeral::Scaled> whole = numeral.scaled(0);
  return whole && static_cast<Int128>(static_cast<double>(whole->value)) == whole->value;
}

}  // namespace millrace
