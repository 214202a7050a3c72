#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/types.h"
#include "io/postgres/connection.h"

namespace millrace::postgres {

/// The built-in types whose binary form we know. Their numbers never change.
namespace oid {
inline constexpr Oid kBool = 16, kBytea = 17, kInt8 = 20, kInt2 = 21, kInt4 = 23, kText = 25,
                     kJson = 114, kFloat4 = 700, kFloat8 = 701, kBpchar = 1042, kVarchar = 1043,
                     kDate = 1082, kTime = 1083, kTimestamp = 1114, kTimestamptz = 1184,
                     kNumeric = 1700, kJsonb = 3802;
}  // namespace oid

/// Postgres counts dates and times from 2000.
inline constexpr std::int32_t kDaysTo2000 = 10'957;
inline constexpr std::int64_t kMicrosTo2000 = kDaysTo2000 * std::int64_t{86'400'000'000};

/// A binary COPY begins with a signature, flags and an empty extension, and ends with -1 columns.
inline constexpr std::string_view kCopyHeader{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view kCopyTrailer = "\377\377";

/// A type as it travels in a binary COPY.
struct WireType {
  /// Of the items, if it is an array.
  Oid scalar = 0;
  bool is_array = false;

  /// Only for the types in `oid`.
  std::string sql() const;

  friend bool operator==(const WireType&, const WireType&) = default;
};

/// A column of a table or a query. A domain counts as its base type.
struct Column {
  std::string name;
  WireType type;
  int modifier = -1;
  /// "character varying(5)".
  std::string spelled;
  /// Rounds as storing does, so that a key meets its stored self. It leaves out a limit on length,
  /// since a cast to that would cut a long value short without a word.
  std::string cast;
};

std::vector<Column> columns_of(Connection& connection, const std::string& query);

/// What a column is read as, unless the user says otherwise. Text, if we have nothing closer.
TypePtr default_type(const Column& column);
/// Whether a column can be read as `type`.
bool gives(const Column& column, const arrow::DataType& type);
/// Whether a column can be written from `type`. It may still refuse single values.
bool takes(const Column& column, const arrow::DataType& type);

/// How values of `type` travel to and from the column. Where that is not as the column's own
/// type, the server must cast them.
WireType wire_type(const Column& column, const arrow::DataType& type);

/// The type of a new column for values of `type`.
std::string sql_type(const arrow::DataType& type);

}  // namespace millrace::postgres
