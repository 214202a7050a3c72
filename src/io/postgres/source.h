#pragma once

#include "io/postgres/postgres.h"

namespace millrace::postgres {

std::unique_ptr<Source> make_source(const PostgresReadOptions& options);

}  // namespace millrace::postgres
