#include "yaml/transforms/expressions.h"

#include "base/text.h"

namespace millrace {

Option language_option() {
  return {"language", Option::Type::text, "`sql`, which is DuckDB's SQL and the default."};
}

void require_sql(const Config& step) {
  const Config language = step["language"];
  const std::string name = to_lower(language.text_or("sql"));
  // Beam's `generic` has only field names and constants, which SQL writes the same way.
  if (name == "sql" || name == "generic") return;
  language.fail(message(
      "Millrace does not run `{}`. Write the expressions in DuckDB's SQL, with `language: sql`.",
      language.text()));
}

std::string parse_expression(const Config& expression) {
  if (!expression.is_map()) return expression.sql();
  for (const Config::Entry& entry : expression.entries()) {
    if (entry.key == "callable" || entry.key == "path") {
      entry.place.fail("Millrace does not call Python or JavaScript. Write an SQL `expression`.");
    }
    if (entry.key == "output_type") {
      entry.place.fail("an SQL expression has its own type. To change it, cast: `total::DOUBLE`.");
    }
  }
  expression.allow_keys({"expression"});
  return expression["expression"].sql();
}

}  // namespace millrace
