#pragma once

#include <memory>
#include <string>

#include "graph/sink.h"
#include "io/tables/table_options.h"

namespace millrace {

struct DuckDbSinkOptions {
  /// The database file, which is created if it is missing.
  std::string path;
  /// Its name is `name` or `schema.name`, and it is always created if it is missing.
  TableOptions table;
};

/// Touches nothing. Throws PipelineError if the options do not fit the schema.
std::unique_ptr<Sink> make_duckdb_sink(DuckDbSinkOptions options, SchemaPtr schema);

}  // namespace millrace
