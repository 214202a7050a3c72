#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/types.h"

namespace millrace {

/// A column of a table that exists.
struct StoredColumn {
  std::string name;
  /// As its system spells it.
  std::string type;
  /// It has a default, so the rows need not have it.
  bool fills_itself = false;
};

struct ColumnRules {
  /// Whether the stored column with this index can take the field's values.
  std::function<bool(const arrow::Field&, std::size_t)> takes;
  std::vector<std::string> key;
  /// Opens a refusal: "`Write` cannot write to table `t`".
  std::string refusal;
  /// Closes one.
  std::string mend = "Change the rows with MapToFields, or alter the table.";
};

/// The index of each field's column, or nothing if the table should gain one. Case matters only
/// where a name is there in both spellings. Throws PipelineError for any other difference.
std::vector<std::optional<std::size_t>> match_columns(const arrow::Schema& rows,
                                                      std::span<const StoredColumn> stored,
                                                      const ColumnRules& rules);

}  // namespace millrace
