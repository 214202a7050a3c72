#pragma once

#include "io/bigquery/table_api.h"

namespace millrace::bigquery {

/// The table that the sink would create. Throws PipelineError if the options do not fit the rows.
Table design_table(const BigQueryWriteOptions& options, const arrow::Schema& rows);

}  // namespace millrace::bigquery
