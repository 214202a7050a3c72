#include "sql/diagnosis.h"

#include "base/text.h"
#include "sql/parse_tree.h"
#include "sql/quote.h"

namespace millrace::sql {
namespace {

std::optional<std::string> between(const Error& error, std::string_view before,
                                   std::string_view after) {
  std::string text = error.summary();
  if (!text.starts_with(before)) return std::nullopt;
  text.erase(0, before.size());
  return text.substr(0, text.find(after));
}

/// Whether SQL reads `name`, without quotes, as something other than a column.
bool needs_quotes(Connection& sandbox, const std::string& name) {
  try {
    return !is(Parser(sandbox).parse(name), "COLUMN_REF");
  } catch (const Error&) {
    return true;
  }
}

std::string quoting_hint(const std::string& text, std::span<const std::string> fields,
                         Connection& sandbox) {
  for (const std::string& name : fields) {
    if (to_lower(text).contains(to_lower(name)) && !text.contains(quote_name(name)) &&
        needs_quotes(sandbox, name)) {
      return message(" SQL does not read `{}` as a name, so write that field as {}.", name,
                     quote_name(name));
    }
  }
  return "";
}

}  // namespace

std::optional<std::string> unknown_field(const Error& error) {
  // DuckDB takes the first half of an unknown `a.b` for a table.
  return between(error, "Referenced column \"", "\" not found").or_else([&] {
    return between(error, "Referenced table \"", "\" not found");
  });
}

std::optional<std::string> unknown_table(const Error& error) {
  return between(error, "Table with name ", " does not exist");
}

std::string diagnose(const Error& error, const std::string& text,
                     std::span<const std::string> fields, Connection& sandbox) {
  if (const auto name = unknown_field(error)) {
    return message("there is no field `{}`. {}{}{}", *name, did_you_mean(*name, fields),
                   text.contains(quote_name(*name)) ? " Text goes in single quotes." : "",
                   quoting_hint(text, fields, sandbox));
  }
  const std::string summary = error.summary();
  // A backtick is an operator to DuckDB.
  if (summary.contains('`') && text.contains('`'))
    return "names go in double quotes, not backticks.";
  if (summary.contains("syntax error") || summary.contains("more than one expression")) {
    return message("{}.{}", summary, quoting_hint(text, fields, sandbox));
  }
  if (summary.starts_with("memory exhausted") || summary.starts_with("Max expression depth")) {
    return "it is nested too deep. Split it into several fields or steps.";
  }
  if (summary.contains("disabled by configuration")) {
    return "SQL in a step cannot reach files or the network. Use a source or a LookupJoin.";
  }
  return error.explanation();
}

}  // namespace millrace::sql
