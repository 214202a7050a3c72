#pragma once

#include <optional>
#include <span>
#include <string>

#include "sql/database.h"

namespace millrace::sql {

/// The name that DuckDB could not find as a field, if that is what it says.
std::optional<std::string> unknown_field(const Error& error);
/// The same for a table after FROM.
std::optional<std::string> unknown_table(const Error& error);

/// Why DuckDB refused `text`, and how to mend it, for a user whose rows have these `fields`.
std::string diagnose(const Error& error, const std::string& text,
                     std::span<const std::string> fields, Connection& sandbox);

}  // namespace millrace::sql
