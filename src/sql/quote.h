#pragma once

#include <string>
#include <string_view>

#include "data/types.h"

namespace millrace::sql {

/// `name` as an identifier, whatever it holds.
std::string quote_name(std::string_view name);

/// `text` as a string constant, whatever it holds.
std::string quote_text(std::string_view text);

/// One of our types as DuckDB spells it: `BIGINT`, `STRUCT("id" BIGINT)[]`.
std::string type_sql(const arrow::DataType& type);

/// For a `system` that ignores the case of names. Throws PipelineError if it could not tell two of
/// the fields apart, at any depth.
void require_distinct_names(const arrow::FieldVector& fields, std::string_view system = "DuckDB");

}  // namespace millrace::sql
