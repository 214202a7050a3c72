#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "data/batch.h"
#include "sql/handles.h"

namespace millrace::sql {

/// One of our types as DuckDB's. A timestamp is its TIMESTAMP, which has no zone.
LogicalType to_duckdb(const arrow::DataType& type);

/// Fills `vector` with the values of `column` at `rows`, which ascend. Long strings are not
/// copied, so the column must outlive the vector's use.
void write_vector(const arrow::ArrayData& column, std::span<const RowId> rows,
                  duckdb_vector vector);

/// The type of ours that holds every value of one of DuckDB's:
///
///   smaller integers, FLOAT                    INT64, FLOAT64
///   UBIGINT, HUGEINT, UHUGEINT                 NUMERIC with no fraction
///   every TIMESTAMP and TIME_NS                microseconds, UTC
///   UUID, ENUM, JSON, INTERVAL, TIMETZ, BIT    STRING, as DuckDB prints them
///   ARRAY, MAP                                 a list; a list of records of `key` and `value`
///
/// Throws Error, which suggests a cast, for the rest, such as UNION.
TypePtr from_duckdb(duckdb_logical_type type);

/// A run of the values in one of DuckDB's vectors.
struct VectorPart {
  duckdb_vector vector;
  idx_t first = 0;
  idx_t size = 0;
};

/// Copies the parts, which have the type given, into one column of type from_duckdb(type).
ArrayPtr read_vectors(duckdb_logical_type type, std::span<const VectorPart> parts);

/// The bytes that an element of a VARCHAR or BLOB vector holds.
inline std::string_view view_of(const duckdb_string_t& text) {
  const auto& [length, inlined] = text.value.inlined;
  return {length <= sizeof(inlined) ? inlined : text.value.pointer.ptr, length};
}

}  // namespace millrace::sql
