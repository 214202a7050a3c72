#pragma once

#include <functional>
#include <string>

#include "data/types.h"

namespace millrace {

/// Runs SQL on a DuckDB file, and hands the result of the last statement to `on_rows` in pieces:
/// at least one batch, which may be empty, unless that statement has no result. The path
/// `:memory:` is an empty database, for queries over other files.
///
/// While a job holds the file, the job answers, and only reads are allowed. Throws PipelineError if
/// the file is missing or the SQL is wrong, and JobError if another program keeps the file locked.
void query_warehouse(const std::string& path, const std::string& sql,
                     const std::function<void(const ColumnsPtr&)>& on_rows);

}  // namespace millrace
