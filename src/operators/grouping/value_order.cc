#include "operators/grouping/value_order.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "millrace/bytes.h"

namespace millrace {
namespace {

template <class T>
std::weak_ordering compare_fixed(ByteReader& left, ByteReader& right) {
  return order_of(left.fixed<T>(), right.fixed<T>());
}

std::weak_ordering compare(const arrow::DataType& type, ByteReader& left, ByteReader& right) {
  const bool left_is_null = !left.fixed<bool>();
  const bool right_is_null = !right.fixed<bool>();
  if (left_is_null || right_is_null) return left_is_null <=> right_is_null;
  switch (kind_of(type)) {
    case Kind::boolean: return compare_fixed<bool>(left, right);
    case Kind::integer:
    case Kind::time:
    case Kind::timestamp: return compare_fixed<std::int64_t>(left, right);
    case Kind::date: return compare_fixed<std::int32_t>(left, right);
    case Kind::real: return compare_fixed<double>(left, right);
    case Kind::decimal: return compare_fixed<Int128>(left, right);
    case Kind::text:
    case Kind::bytes: return left.text() <=> right.text();
    case Kind::record:
      for (const auto& field : type.fields()) {
        if (const auto order = compare(*field->type(), left, right); std::is_neq(order))
          return order;
      }
      return std::weak_ordering::equivalent;
    case Kind::list: {
      const auto left_size = left.varint();
      const auto right_size = right.varint();
      for (auto items = std::min(left_size, right_size); items > 0; --items) {
        if (const auto order = compare(*type.field(0)->type(), left, right); std::is_neq(order))
          return order;
      }
      return left_size <=> right_size;
    }
  }
  std::unreachable();
}

}  // namespace

bool ValueOrder::operator()(std::string_view left, std::string_view right) const {
  ByteReader first(descending ? right : left);
  ByteReader second(descending ? left : right);
  return std::is_lt(compare(*type, first, second));
}

}  // namespace millrace
