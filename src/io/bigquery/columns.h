#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/types.h"
#include "io/tables/columns.h"

namespace millrace::bigquery {

/// A column of a table, or a field of one of its records.
struct Column {
  std::string name;
  /// In GoogleSQL's spelling: INT64, not INTEGER.
  std::string type;
  bool required = false;
  bool repeated = false;
  bool has_default = false;
  /// Of a NUMERIC or BIGNUMERIC that declares one.
  std::optional<int> scale;
  std::vector<Column> fields;
};

using Columns = std::vector<Column>;

/// The column that a new table gets for a field. Throws PipelineError if it cannot be named.
Column column_for(const arrow::Field& field);

/// For each field, its column in `stored`, with the fields of records in the rows' order. A field
/// whose column is missing has nothing. Throws PipelineError for any other difference.
std::vector<std::optional<Column>> fit_columns(const arrow::Schema& rows, const Columns& stored,
                                               ColumnRules rules);

}  // namespace millrace::bigquery
