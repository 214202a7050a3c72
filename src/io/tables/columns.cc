#include "io/tables/columns.h"

#include <algorithm>
#include <map>

#include <arrow/type.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

std::vector<std::optional<std::size_t>> match_columns(const arrow::Schema& rows,
                                                      std::span<const StoredColumn> stored,
                                                      const ColumnRules& rules) {
  const auto refuse = [&](const std::string& column, const std::string& fault) {
    throw PipelineError(
        message("{}: column `{}` {}. {}", rules.refusal, column, fault, rules.mend));
  };
  std::vector<std::optional<std::size_t>> matches(rows.num_fields());
  std::multimap<std::string, std::size_t> unmatched;
  for (std::size_t column = 0; column < stored.size(); ++column) {
    if (const int field = rows.GetFieldIndex(stored[column].name); field >= 0) {
      matches[field] = column;
    } else {
      unmatched.emplace(to_lower(stored[column].name), column);
    }
  }

  for (int i = 0; i < rows.num_fields(); ++i) {
    const arrow::Field& field = *rows.field(i);
    if (!matches[i]) {
      if (const auto namesake = unmatched.extract(to_lower(field.name()))) {
        matches[i] = namesake.mapped();
      }
    }
    if (!matches[i]) {
      if (field.nullable() && !std::ranges::contains(rules.key, field.name())) continue;
      refuse(field.name(), "is not there, and the table's rows would need a value for it");
    } else if (!rules.takes(field, *matches[i])) {
      refuse(field.name(), message("is {} there but {} in the rows", stored[*matches[i]].type,
                                   type_name(*field.type())));
    }
  }
  for (const auto& [name, column] : unmatched) {
    if (!stored[column].fills_itself) refuse(stored[column].name, "is there but not in the rows");
  }
  return matches;
}

}  // namespace millrace
