#include "yaml/transforms/generic.h"

#include <array>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/scanner.h"
#include "sql/quote.h"

namespace millrace {
namespace {

struct Operand {
  std::string sql;
  bool is_field = false;
};

/// As in Python, two NULLs are equal, and NULL differs from any value.
constexpr auto kComparisons =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"==", "IS NOT DISTINCT FROM"},
                                                                  {"!=", "IS DISTINCT FROM"},
                                                                  {"<=", "<="},
                                                                  {">=", ">="},
                                                                  {"<", "<"},
                                                                  {">", ">"}});

/// The text between double quotes. A quote in a variable's value comes doubled.
std::optional<std::string> between_quotes(std::string_view written) {
  if (written.size() < 2 || written.front() != '"' || written.back() != '"') return std::nullopt;
  std::string text;
  for (std::size_t at = 1; at + 1 < written.size(); ++at) {
    if (written[at] == '"') {
      ++at;
      if (written[at] != '"' || at + 1 == written.size()) return std::nullopt;
    }
    text += written[at];
  }
  return text;
}

bool is_decimal_number(std::string_view written) {
  constexpr std::string_view kDigits = "0123456789";
  if (written.starts_with('-')) written.remove_prefix(1);
  const std::size_t point = written.find_first_not_of(kDigits);
  if (written.empty() || point == 0) return false;
  return point == std::string_view::npos ||
         (written[point] == '.' &&
          written.find_first_not_of(kDigits, point + 1) == std::string_view::npos);
}

std::optional<Operand> operand_in(std::string_view written, const arrow::Schema& input,
                                  bool may_be_sql) {
  written = trimmed(written);
  const auto has_field = [&](std::string_view name) {
    return input.GetFieldIndex(std::string(name)) >= 0;
  };
  if (has_field(written)) return Operand{sql::quote_name(written), true};
  if (is_decimal_number(written)) return Operand{std::string(written)};
  const std::optional<std::string> text = between_quotes(written);
  if (!text) return std::nullopt;
  if (may_be_sql && has_field(*text)) return Operand{sql::quote_name(*text), true};
  return Operand{sql::quote_text(*text)};
}

}  // namespace

std::optional<std::string> generic_as_sql(std::string_view expression, const arrow::Schema& input,
                                          bool may_be_sql) {
  if (const auto whole = operand_in(expression, input, may_be_sql)) {
    const bool is_real = is_decimal_number(whole->sql) && whole->sql.contains('.');
    return is_real ? message("({})::DOUBLE", whole->sql) : whole->sql;
  }
  const std::size_t at = expression.find_first_of("<>=!");
  for (const auto& [sign, sql] : kComparisons) {
    if (at == std::string_view::npos || !expression.substr(at).starts_with(sign)) continue;
    const auto left = operand_in(expression.substr(0, at), input, may_be_sql);
    const auto right = operand_in(expression.substr(at + sign.size()), input, may_be_sql);
    // With no field at all, it is more likely SQL with a mistake in a quoted name.
    if (!left || !right || (may_be_sql && !left->is_field && !right->is_field)) break;
    return message("{} {} {}", left->sql, sql, right->sql);
  }
  return std::nullopt;
}

}  // namespace millrace
