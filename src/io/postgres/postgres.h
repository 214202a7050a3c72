#pragma once

#include <memory>
#include <string>

#include "graph/sink.h"
#include "graph/source.h"
#include "host/connector.h"
#include "io/tables/table_options.h"

namespace millrace {

/// What this leaves out comes from libpq's usual places, such as PGPASSWORD and ~/.pgpass.
struct PostgresLogin {
  /// postgresql://host/db, jdbc:postgresql://host/db, or `host=... dbname=...`.
  std::string url;
  /// These two override the URL's.
  std::string username;
  std::string password;
};

struct PostgresReadOptions {
  PostgresLogin login;
  /// Exactly one of these two.
  std::string table;
  std::string query;
  /// The columns to read. If null, the server is asked when the source is made.
  SchemaPtr schema;
};

struct PostgresWriteOptions {
  PostgresLogin login;
  TableOptions table;
};

/// Both throw PipelineError if the options are wrong.
struct Postgres {
  std::unique_ptr<Source> (*read)(const PostgresReadOptions& options);
  std::unique_ptr<Sink> (*write)(const PostgresWriteOptions& options, const SchemaPtr& schema);
};

inline const Postgres& postgres_connector() { return load_connector<Postgres>("postgres"); }

}  // namespace millrace
