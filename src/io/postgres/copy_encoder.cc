#include "io/postgres/copy_encoder.h"

#include <cmath>
#include <limits>
#include <utility>

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "io/postgres/numeric.h"
#include "io/tables/column_view.h"

namespace millrace::postgres {
namespace {

template <class T>
bool put_if_it_fits(std::int64_t value, std::string& out) {
  put(static_cast<T>(value), out);
  return std::in_range<T>(value);
}

std::int64_t since_2000(std::int64_t micros) {
  const Timestamp time{Duration{micros}};
  if (time <= kBeginningOfTime) return std::numeric_limits<std::int64_t>::min();
  if (time >= kEndOfTime - Duration{1}) return std::numeric_limits<std::int64_t>::max();
  return micros - kMicrosTo2000;
}

class ColumnEncoder {
 public:
  ColumnEncoder(const arrow::Array& array, WireType type)
      : array_(&array), view_(*array.data()), type_(type) {
    if (type.is_array) {
      items_.emplace_back(*static_cast<const arrow::ListArray&>(array).values(),
                          WireType{type.scalar});
    } else if (view_.kind == Kind::decimal) {
      scale_ = static_cast<const arrow::DecimalType&>(*array.type()).scale();
    }
  }

  /// The value's length, then its bytes. False if it is out of the type's range.
  bool encode(std::int64_t row, std::string& out) const {
    put<std::int32_t>(-1, out);
    if (view_.is_null(row)) return true;
    const std::size_t start = out.size();
    const bool fits = type_.is_array ? put_array(row, out) : put_scalar(row, out);
    const auto length = std::byteswap(static_cast<std::int32_t>(out.size() - start));
    std::memcpy(&out[start - sizeof length], &length, sizeof length);
    return fits;
  }

 private:
  bool put_array(std::int64_t row, std::string& out) const {
    const std::int32_t first = bound_at(view_, row);
    const std::int32_t end = bound_at(view_, row + 1);
    // Dimensions, a flag that the server works out for itself, the items' type, how many there
    // are, and the first one's index.
    for (const std::int32_t word : {1, 0, static_cast<int>(type_.scalar), end - first, 1}) {
      put(word, out);
    }
    bool fits = true;
    for (std::int32_t item = first; item < end; ++item) fits &= items_[0].encode(item, out);
    return fits;
  }

  bool put_scalar(std::int64_t row, std::string& out) const {
    const auto integer = [&] { return value_at<std::int64_t>(view_, row); };
    switch (type_.scalar) {
      case oid::kInt2: return put_if_it_fits<std::int16_t>(integer(), out);
      case oid::kInt4: return put_if_it_fits<std::int32_t>(integer(), out);
      case oid::kFloat4: {
        const auto wide = value_at<double>(view_, row);
        const auto narrow = static_cast<float>(wide);
        put(std::bit_cast<std::int32_t>(narrow), out);
        return std::isinf(narrow) == std::isinf(wide);
      }
      case oid::kDate:
        return put_if_it_fits<std::int32_t>(
            value_at<std::int32_t>(view_, row) - std::int64_t{kDaysTo2000}, out);
      case oid::kBool: out += static_cast<char>(flag_at(view_, row)); break;
      case oid::kInt8:
      case oid::kFloat8:
      case oid::kTime: put(integer(), out); break;
      case oid::kTimestamp:
      case oid::kTimestamptz: put(since_2000(integer()), out); break;
      case oid::kNumeric: put_numeric(value_at<Int128>(view_, row), scale_, out); break;
      // After the version of its format.
      case oid::kJsonb: write_json_value(*array_, row, out += '\1'); break;
      case oid::kJson: write_json_value(*array_, row, out); break;
      default: out += text_at(view_, row);
    }
    return true;
  }

  const arrow::Array* array_;
  ColumnView view_;
  WireType type_;
  int scale_ = 0;
  /// One, if it is an array.
  std::vector<ColumnEncoder> items_;
};

}  // namespace

void encode_copy_rows(const HeldRows& held, std::span<const RowId> rows,
                      std::span<const WireType> types, std::int64_t* next_place, std::string& out,
                      std::vector<RefusedRow>& refused) {
  const arrow::ArrayVector& arrays = held.columns->columns();
  std::vector<ColumnEncoder> columns;
  columns.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) columns.emplace_back(*arrays[i], types[i]);

  for (const RowId row : rows) {
    const std::size_t start = out.size();
    put<std::int16_t>(types.size() + (next_place == nullptr ? 0 : 1), out);
    std::size_t done = 0;
    while (done < columns.size() && columns[done].encode(row, out)) ++done;
    if (done < columns.size()) {
      out.resize(start);
      refused.push_back(
          {held.place_of(row), message("`{}` is out of range for type {}",
                                       held.columns->column_name(done), types[done].sql())});
    } else if (next_place != nullptr) {
      put<std::int32_t>(sizeof *next_place, out);
      put((*next_place)++, out);
    }
  }
}

}  // namespace millrace::postgres
