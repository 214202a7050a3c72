#include "io/bigquery/design.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "sql/quote.h"

namespace millrace::bigquery {
namespace {

constexpr std::size_t kMostKeyColumns = 16;
constexpr std::size_t kMostClusteringColumns = 4;

void require_kind(const arrow::Schema& rows, const std::string& field, std::string_view option,
                  std::initializer_list<Kind> kinds, std::string_view spelled) {
  if (field.empty()) return;
  const arrow::DataType& type = *rows.field(field_index(rows, field))->type();
  if (std::ranges::contains(kinds, kind_of(type))) return;
  throw PipelineError(message("in BigQuery, `{}` must be {}, and `{}` is {}.", option, spelled,
                              field, type_name(type)),
                      field);
}

void require_at_most(std::size_t most, const std::vector<std::string>& fields,
                     const std::string& option) {
  if (fields.size() <= most) return;
  throw PipelineError(message("in BigQuery, `{}` can have at most {} fields.", option, most),
                      option);
}

Columns columns_for(const arrow::Schema& schema) {
  Columns columns;
  for (const auto& field : schema.fields()) columns.push_back(column_for(*field));
  return columns;
}

Columns declared_columns(const arrow::Schema& declared, const arrow::Schema& rows) {
  const Columns columns = columns_for(declared);
  const ColumnRules rules{.refusal = "the rows do not fit `schema`",
                          .mend = "Change them with MapToFields, or change `schema`."};
  const auto fitted = fit_columns(rows, columns, rules);
  for (int i = 0; i < rows.num_fields(); ++i) {
    if (fitted[i]) continue;
    throw PipelineError(
        message("{}: it lacks `{}`. {}", rules.refusal, rows.field(i)->name(), rules.mend),
        "schema");
  }
  return columns;
}

}  // namespace

Table design_table(const BigQueryWriteOptions& options, const arrow::Schema& rows) {
  check_table_options(options.table, rows, "BigQuery");
  sql::require_distinct_names(rows.fields(), "BigQuery");
  require_at_most(kMostKeyColumns, options.table.key, "key");
  require_kind(rows, options.table.order_by, "order_by",
               {Kind::integer, Kind::timestamp, Kind::date}, "an INT64, a TIMESTAMP or a DATE");
  require_at_most(kMostClusteringColumns, options.clustering, "clustering_fields");
  std::ignore = field_indices(rows, options.clustering);
  if (options.partitioning) {
    require_kind(rows, options.partitioning->field, "time_partitioning",
                 {Kind::timestamp, Kind::date}, "a TIMESTAMP or a DATE");
  }
  return {.columns = options.schema ? declared_columns(*options.schema, rows) : columns_for(rows),
          .primary_key = options.table.key,
          .partitioning = options.partitioning,
          .clustering = options.clustering};
}

}  // namespace millrace::bigquery
