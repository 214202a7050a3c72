#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace millrace {

using SchemaPtr = std::shared_ptr<arrow::Schema>;
using TypePtr = std::shared_ptr<arrow::DataType>;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using ColumnsPtr = std::shared_ptr<arrow::RecordBatch>;

/// The types that a column can have. Sources and expressions widen everything else to these, so
/// no other code meets an int32 or a nanosecond.
enum class Kind : std::uint8_t {
  boolean,
  integer,    // int64
  real,       // float64
  decimal,    // decimal128
  text,       // utf8
  bytes,      // binary
  date,       // date32
  time,       // time64 in microseconds
  timestamp,  // timestamp_type()
  record,     // struct
  list,
};

Kind kind_of(const arrow::DataType& type);

/// Microseconds, UTC.
const TypePtr& timestamp_type();

/// As BigQuery spells it: "INT64", "ARRAY<STRUCT<id INT64>>".
std::string type_name(const arrow::DataType& type);

/// "id:INT64, name:STRING".
std::string describe(const arrow::Schema& schema);

/// Throws a PipelineError with a "did you mean" if there is no such field.
int field_index(const arrow::Schema& schema, std::string_view name);
std::vector<int> field_indices(const arrow::Schema& schema, const std::vector<std::string>& names);

}  // namespace millrace
