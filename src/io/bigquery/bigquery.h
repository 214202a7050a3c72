#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/sink.h"
#include "host/connector.h"
#include "io/tables/table_options.h"

namespace millrace {

struct TimePartitioning {
  /// A TIMESTAMP or DATE field. If empty, rows go by when they reach the table.
  std::string field;
  /// HOUR, DAY, MONTH or YEAR.
  std::string unit = "DAY";
};

struct BigQueryWriteOptions {
  /// Its name is `project:dataset.table`.
  TableOptions table;

  // The rest shape a table that the sink creates.

  /// As parse_schema() gives it. If null, the columns follow the rows' fields.
  SchemaPtr schema;
  std::optional<TimePartitioning> partitioning;
  std::vector<std::string> clustering;
};

struct BigQuery {
  /// Throws PipelineError if the options are wrong.
  std::unique_ptr<Sink> (*write)(const BigQueryWriteOptions& options, const SchemaPtr& schema);
};

inline const BigQuery& bigquery_connector() { return load_connector<BigQuery>("bigquery"); }

}  // namespace millrace
