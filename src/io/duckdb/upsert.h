#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/duckdb/duckdb_sink.h"
#include "io/spool/spool.h"
#include "sql/database.h"

namespace millrace {

/// What a keyed sink spools: its rows, each with whether it is a retraction.
SchemaPtr with_retractions(const arrow::Schema& schema);
Batch with_retractions(const Batch& batch);

/// Leaves `table`, which is quoted, as if the spooled rows had been applied one at a time. Returns
/// how many rows, old or new, that replaced or deleted.
std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const DuckDbSinkOptions& options, const Spool& spool,
                    std::span<const SpooledBatch> batches, const SinkContext& context);

}  // namespace millrace
