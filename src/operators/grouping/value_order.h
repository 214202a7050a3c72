#pragma once

#include <cmath>
#include <compare>
#include <string_view>

#include "data/types.h"

namespace millrace {

__extension__ using Int128 = __int128;

template <class T>
std::weak_ordering order_of(T left, T right) {
  return left <=> right;
}

/// NaN is greater than every number, as in DuckDB.
inline std::weak_ordering order_of(double left, double right) {
  if (left < right) return std::weak_ordering::less;
  if (left > right) return std::weak_ordering::greater;
  return std::isnan(left) <=> std::isnan(right);
}

/// Sorts values as a RowEncoder wrote them. Records and lists compare member by member, and a NULL
/// inside them is the greatest.
struct ValueOrder {
  const arrow::DataType* type;
  bool descending = false;

  bool operator()(std::string_view left, std::string_view right) const;
};

}  // namespace millrace
