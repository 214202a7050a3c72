#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/batch.h"

namespace millrace {

// Everything here appends to `out`, and what it writes parses as strict JSON.

void write_json_string(std::string_view text, std::string& out);
void write_json_value(const arrow::Array& column, std::int64_t row, std::string& out);
/// One object, with a member for each column.
void write_json_row(const arrow::RecordBatch& columns, RowId row, std::string& out);

/// A value as a person reads it: text unquoted, times in ISO 8601, NULL as `NULL`, and records
/// and lists as JSON.
void write_plain_value(const arrow::Array& column, std::int64_t row, std::string& out);

/// "2026-03-20T10:00:00.250Z".
std::string format_timestamp(Timestamp time);

}  // namespace millrace
