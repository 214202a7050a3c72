#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/spool/spool.h"
#include "io/tables/table_options.h"
#include "sql/database.h"

namespace millrace {

/// Leaves `table`, which is quoted, as if the spooled rows had been applied one at a time. Returns
/// how many rows, old or new, that replaced or deleted.
std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const TableOptions& options, const Spool& spool,
                    std::span<const SpooledBatch> batches, const SinkContext& context);

/// The same, in one statement. `rows` goes after FROM, and has the `fields`, kRetractsColumn and
/// kPlaceColumn.
std::int64_t upsert(sql::Connection& connection, const std::string& table,
                    const TableOptions& options, const arrow::Schema& fields,
                    const std::string& rows);

}  // namespace millrace
