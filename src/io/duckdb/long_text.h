#pragma once

#include <span>

#include "io/spool/spool.h"
#include "sql/database.h"

namespace millrace {

/// Whether nearly all the text of these rows, judged by the first of them, is in long values that
/// do not repeat. Too few rows to judge by are not.
bool is_mostly_long_text(const Spool& spool, std::span<const SpooledBatch> batches);

/// Runs a statement, and has it store text with zstd if the file's format allows. DuckDB would
/// choose a dictionary, which for such text is larger, and takes up to four times as long to build.
void run_with_zstd(sql::Connection& connection, const std::string& statement);

}  // namespace millrace
