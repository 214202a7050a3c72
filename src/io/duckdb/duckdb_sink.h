#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/sink.h"
#include "io/reruns/write_disposition.h"

namespace millrace {

struct DuckDbSinkOptions {
  /// The database file, which is created if it is missing.
  std::string path;
  /// `name` or `schema.name`.
  std::string table;
  WriteDisposition write_disposition = WriteDisposition::append;
  /// A row replaces any other with the same values in these fields.
  std::vector<std::string> key;
  /// With a key: the row with the greater value here wins, rather than the later one.
  std::string order_by;
};

/// Touches nothing. Throws PipelineError if the options do not fit the schema.
std::unique_ptr<Sink> make_duckdb_sink(DuckDbSinkOptions options, SchemaPtr schema);

}  // namespace millrace
