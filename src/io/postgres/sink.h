#pragma once

#include "io/postgres/postgres.h"

namespace millrace::postgres {

std::unique_ptr<Sink> make_sink(const PostgresWriteOptions& options, const SchemaPtr& schema);

}  // namespace millrace::postgres
