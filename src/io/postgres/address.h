#pragma once

#include <map>
#include <string>

#include "io/postgres/postgres.h"

namespace millrace::postgres {

/// A database and how to log in to it.
struct Address {
  /// Throws a PipelineError that never quotes the URL, which may hold a password.
  explicit Address(const PostgresLogin& login);

  /// By libpq's keywords.
  std::map<std::string, std::string> settings;
  /// "Postgres at host:5432/db", which is safe to print and to store.
  std::string label;
};

}  // namespace millrace::postgres
