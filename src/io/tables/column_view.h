#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "data/row_codec.h"

namespace millrace {

// For the encoders of rows on the wire, which read a value at a time.

using ColumnView = RowEncoder::Column;

/// `T` is what Arrow stores for the column's kind.
template <class T>
T value_at(const ColumnView& column, std::int64_t row) {
  T value;
  std::memcpy(&value, column.values + (column.offset + row) * sizeof value, sizeof value);
  return value;
}

inline bool flag_at(const ColumnView& column, std::int64_t row) {
  const std::int64_t bit = column.offset + row;
  return ((column.values[bit / 8] >> (bit % 8)) & 1) != 0;
}

/// Where a row's text or items begin. They end where the next row's begin.
inline std::int32_t bound_at(const ColumnView& column, std::int64_t row) {
  return column.bounds[column.offset + row];
}

inline std::string_view text_at(const ColumnView& column, std::int64_t row) {
  return {column.values + bound_at(column, row), column.values + bound_at(column, row + 1)};
}

}  // namespace millrace
