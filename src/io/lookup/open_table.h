#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/read_options.h"
#include "graph/source.h"

namespace millrace {

/// Opens a lookup table as a bounded source, afresh with each call. The source has the schema
/// given, or for null the table's own.
///
/// `path` is a CSV, JSON or Parquet file or a glob of them, whose extension settles `read.format`.
/// With a `query`, it is a DuckDB database.
std::function<std::unique_ptr<Source>(const SchemaPtr&)> table_opener(std::string path,
                                                                      std::string query,
                                                                      ReadOptions read = {});

}  // namespace millrace
