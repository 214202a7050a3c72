#include <cstring>
#include <limits>

#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_generate.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/decimal.h>

#include "base/text.h"
#include "host/status.h"
#include "sql/database.h"
#include "sql/vectors.h"

namespace millrace::sql {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;
using arrow::Decimal128;

constexpr int kMostDigits = Decimal128::kMaxPrecision;
constexpr int kUnsignedDigits = std::numeric_limits<std::uint64_t>::digits10 + 1;

LogicalType item_type(duckdb_logical_type type) {
  return LogicalType(duckdb_get_type_id(type) == DUCKDB_TYPE_ARRAY
                         ? duckdb_array_type_child_type(type)
                         : duckdb_list_type_child_type(type));
}

TypePtr record_type(duckdb_logical_type type) {
  arrow::FieldVector fields;
  for (idx_t i = 0; i < duckdb_struct_type_child_count(type); ++i) {
    const std::string name = adopt(duckdb_struct_type_child_name(type, i));
    const LogicalType member(duckdb_struct_type_child_type(type, i));
    fields.push_back(
        arrow::field(name.empty() ? message("v{}", i + 1) : name, from_duckdb(member.get())));
  }
  return arrow::struct_(fields);
}

Decimal128 widen(duckdb_hugeint value) { return {value.upper, value.lower}; }

Decimal128 whole_number(Decimal128 value, bool wrapped) {
  if (wrapped || value > Decimal128::GetMaxValue(kMostDigits) ||
      value < -Decimal128::GetMaxValue(kMostDigits)) {
    throw Error("an integer has more than 38 digits. Cast it to DOUBLE or VARCHAR.");
  }
  return value;
}

/// Changes the unit of a timestamp, unless it is one of DuckDB's two infinities.
template <class Unit>
std::int64_t to_micros(std::int64_t ticks) {
  if (ticks == INT64_MAX || ticks == -INT64_MAX) return ticks;
  return std::chrono::floor<Duration>(Unit(ticks)).count();
}

std::int32_t finite_date(std::int32_t days) {
  using namespace std::chrono;
  const sys_days day{std::chrono::days(days)};
  if (day < sys_days(year::min() / January / 1) || day > sys_days(year::max() / December / 31)) {
    throw Error("a date is infinite, or past the year 32767. Cast it to TIMESTAMP or VARCHAR.");
  }
  return days;
}

std::string printed(duckdb_value value) { return adopt(duckdb_get_varchar(Value(value).get())); }

std::string print_uuid(duckdb_uhugeint bits) {
  // DuckDB flips the top bit, so that UUIDs sort as signed numbers.
  bits.upper ^= std::uint64_t{1} << 63;
  return printed(duckdb_create_uuid(bits));
}

std::string print_bits(const duckdb_string_t& bits) {
  std::vector<std::uint8_t> bytes(std::from_range, view_of(bits));
  return printed(duckdb_create_bit({bytes.data(), bytes.size()}));
}

std::int32_t checked_offset(std::size_t offset) {
  if (offset > INT32_MAX) throw Error("one column of a result takes more than 2 GiB");
  return static_cast<std::int32_t>(offset);
}

/// Copies parts of vectors into one column.
class VectorReader {
 public:
  VectorReader(duckdb_logical_type type, std::span<const VectorPart> parts)
      : type_(type), parts_(parts) {
    for (const VectorPart& part : parts) length_ += part.size;
  }

  DataPtr read() {
    data_ = arrow::ArrayData::Make(from_duckdb(type_), length_, {read_validity()});
    read_values(duckdb_get_type_id(type_));
    return data_;
  }

 private:
  template <class T>
  static const T* values_of(const VectorPart& part) {
    return static_cast<const T*>(duckdb_vector_get_data(part.vector)) + part.first;
  }

  template <class T>
  T* add_buffer(std::int64_t count) {
    return data_->buffers.emplace_back(must(arrow::AllocateBuffer(count * sizeof(T))))
        ->template mutable_data_as<T>();
  }

  /// Calls `visit` with the part and the place in it of each value, and whether it is not NULL.
  /// What lies under a NULL must not be read.
  void for_each_value(const auto& visit) const {
    for (const VectorPart& part : parts_) {
      const std::uint64_t* mask = duckdb_vector_get_validity(part.vector);
      const void* values = duckdb_vector_get_data(part.vector);
      for (idx_t i = part.first; i < part.first + part.size; ++i) {
        visit(part.vector, values, i, mask == nullptr || ((mask[i / 64] >> (i % 64)) & 1) != 0);
      }
    }
  }

  /// Calls `visit` with a pointer to each value, which is null for NULL.
  template <class T>
  void for_each(const auto& visit) const {
    for_each_value([&](duckdb_vector, const void* values, idx_t i, bool valid) {
      visit(valid ? static_cast<const T*>(values) + i : nullptr);
    });
  }

  BufferPtr read_validity() const {
    BufferPtr bitmap;
    std::int64_t at = 0;
    for (const VectorPart& part : parts_) {
      if (const std::uint64_t* mask = duckdb_vector_get_validity(part.vector)) {
        if (!bitmap) {
          bitmap = must(arrow::AllocateBitmap(length_));
          std::memset(bitmap->mutable_data(), 0xFF, bitmap->size());
        }
        arrow::internal::CopyBitmap(reinterpret_cast<const std::uint8_t*>(mask), part.first,
                                    part.size, bitmap->mutable_data(), at);
      }
      at += part.size;
    }
    return bitmap;
  }

  void read_values(duckdb_type id) {
    using std::int64_t;
    namespace chrono = std::chrono;
    switch (id) {
      case DUCKDB_TYPE_BOOLEAN: return read_booleans();
      case DUCKDB_TYPE_TINYINT: return read_numbers<std::int8_t, int64_t>();
      case DUCKDB_TYPE_SMALLINT: return read_numbers<std::int16_t, int64_t>();
      case DUCKDB_TYPE_SQLNULL:
      case DUCKDB_TYPE_INTEGER: return read_numbers<std::int32_t, int64_t>();
      case DUCKDB_TYPE_UTINYINT: return read_numbers<std::uint8_t, int64_t>();
      case DUCKDB_TYPE_USMALLINT: return read_numbers<std::uint16_t, int64_t>();
      case DUCKDB_TYPE_UINTEGER: return read_numbers<std::uint32_t, int64_t>();
      case DUCKDB_TYPE_UBIGINT: return read_numbers<std::uint64_t, Decimal128>();
      case DUCKDB_TYPE_HUGEINT:
        return read_numbers<duckdb_hugeint, Decimal128>(
            [](duckdb_hugeint value) { return whole_number(widen(value), false); });
      case DUCKDB_TYPE_UHUGEINT:
        return read_numbers<duckdb_hugeint, Decimal128>(
            [](duckdb_hugeint value) { return whole_number(widen(value), value.upper < 0); });
      case DUCKDB_TYPE_FLOAT: return read_numbers<float, double>();
      case DUCKDB_TYPE_DOUBLE: return read_numbers<double, double>();
      case DUCKDB_TYPE_DECIMAL: return read_decimals();
      case DUCKDB_TYPE_DATE: return read_numbers<std::int32_t, std::int32_t>(finite_date);
      case DUCKDB_TYPE_TIMESTAMP_S:
        return read_numbers<int64_t, int64_t>(to_micros<chrono::seconds>);
      case DUCKDB_TYPE_TIMESTAMP_MS:
        return read_numbers<int64_t, int64_t>(to_micros<chrono::milliseconds>);
      case DUCKDB_TYPE_TIME_NS:
      case DUCKDB_TYPE_TIMESTAMP_NS:
        return read_numbers<int64_t, int64_t>(to_micros<chrono::nanoseconds>);
      case DUCKDB_TYPE_VARCHAR:
      case DUCKDB_TYPE_BLOB: return read_strings();
      case DUCKDB_TYPE_UUID: return read_printed<duckdb_uhugeint>(print_uuid);
      case DUCKDB_TYPE_BIT: return read_printed<duckdb_string_t>(print_bits);
      case DUCKDB_TYPE_INTERVAL:
        return read_printed<duckdb_interval>(
            [](duckdb_interval value) { return printed(duckdb_create_interval(value)); });
      case DUCKDB_TYPE_TIME_TZ:
        return read_printed<duckdb_time_tz>(
            [](duckdb_time_tz value) { return printed(duckdb_create_time_tz_value(value)); });
      case DUCKDB_TYPE_ENUM: return read_enums();
      case DUCKDB_TYPE_STRUCT: return read_records();
      case DUCKDB_TYPE_LIST:
      case DUCKDB_TYPE_MAP:
      case DUCKDB_TYPE_ARRAY: return read_lists(id == DUCKDB_TYPE_ARRAY);
      default: return read_numbers<int64_t, int64_t>();  // from_duckdb() has refused all others.
    }
  }

  void read_booleans() {
    std::uint8_t* bits =
        data_->buffers.emplace_back(must(arrow::AllocateEmptyBitmap(length_)))->mutable_data();
    std::int64_t at = 0;
    for (const VectorPart& part : parts_) {
      const auto* value = values_of<std::uint8_t>(part);
      arrow::internal::GenerateBitsUnrolled(bits, at, part.size, [&] { return *value++ != 0; });
      at += part.size;
    }
  }

  template <class From, class To, class Convert = std::identity>
  void read_numbers(const Convert& convert = {}) {
    To* out = add_buffer<To>(length_);
    for_each<From>([&](const From* value) { *out++ = value ? To(convert(*value)) : To(); });
  }

  void read_decimals() {
    switch (duckdb_decimal_internal_type(type_)) {
      case DUCKDB_TYPE_SMALLINT: return read_numbers<std::int16_t, Decimal128>();
      case DUCKDB_TYPE_INTEGER: return read_numbers<std::int32_t, Decimal128>();
      case DUCKDB_TYPE_BIGINT: return read_numbers<std::int64_t, Decimal128>();
      default: return read_numbers<duckdb_hugeint, Decimal128>(widen);
    }
  }

  void read_strings() {
    auto* bound = add_buffer<std::int32_t>(length_ + 1);
    std::size_t size = *bound = 0;
    for_each<duckdb_string_t>([&](const duckdb_string_t* text) {
      size += text ? text->value.inlined.length : 0;
      *++bound = static_cast<std::int32_t>(size);
    });
    // With room to spare, every short string can be copied as a fixed size.
    constexpr std::size_t kShort = sizeof(duckdb_string_t{}.value.inlined.inlined);
    char* out = add_buffer<char>(checked_offset(size + kShort));
    for_each<duckdb_string_t>([&](const duckdb_string_t* text) {
      if (text == nullptr) return;
      const std::uint32_t length = text->value.inlined.length;
      if (length <= kShort) {
        std::memcpy(out, text->value.inlined.inlined, kShort);
      } else {
        std::memcpy(out, text->value.pointer.ptr, length);
      }
      out += length;
    });
    data_->buffers.back() = arrow::SliceBuffer(data_->buffers.back(), 0, size);
  }

  template <class From>
  void read_printed(const auto& print) {
    auto* bound = add_buffer<std::int32_t>(length_ + 1);
    *bound = 0;
    std::string bytes;
    for_each<From>([&](const From* value) {
      if (value != nullptr) bytes += print(*value);
      *++bound = checked_offset(bytes.size());
    });
    data_->buffers.push_back(arrow::Buffer::FromString(std::move(bytes)));
  }

  void read_enums() {
    const auto name = [&](idx_t code) { return adopt(duckdb_enum_dictionary_value(type_, code)); };
    switch (duckdb_enum_internal_type(type_)) {
      case DUCKDB_TYPE_UTINYINT: return read_printed<std::uint8_t>(name);
      case DUCKDB_TYPE_USMALLINT: return read_printed<std::uint16_t>(name);
      default: return read_printed<std::uint32_t>(name);
    }
  }

  void read_records() {
    for (idx_t i = 0; i < duckdb_struct_type_child_count(type_); ++i) {
      std::vector<VectorPart> parts(std::from_range, parts_);
      for (VectorPart& part : parts) part.vector = duckdb_struct_vector_get_child(part.vector, i);
      const LogicalType member(duckdb_struct_type_child_type(type_, i));
      data_->child_data.push_back(VectorReader(member.get(), parts).read());
    }
  }

  void read_lists(bool fixed_size) {
    const idx_t width = fixed_size ? duckdb_array_type_array_size(type_) : 0;
    const auto child_of = fixed_size ? duckdb_array_vector_get_child : duckdb_list_vector_get_child;
    auto* bound = add_buffer<std::int32_t>(length_ + 1);
    std::size_t size = *bound = 0;
    std::vector<VectorPart> items;
    for_each_value([&](duckdb_vector vector, const void* entries, idx_t i, bool valid) {
      if (valid) {
        const auto [first, count] = fixed_size ? duckdb_list_entry{i * width, width}
                                               : static_cast<const duckdb_list_entry*>(entries)[i];
        duckdb_vector child = child_of(vector);
        if (items.empty() || items.back().vector != child ||
            items.back().first + items.back().size != first) {
          items.push_back({child, first});
        }
        items.back().size += count;
        size += count;
      }
      *++bound = checked_offset(size);
    });
    data_->child_data.push_back(VectorReader(item_type(type_).get(), items).read());
  }

  duckdb_logical_type type_;
  std::span<const VectorPart> parts_;
  std::int64_t length_ = 0;
  DataPtr data_;
};

}  // namespace

TypePtr from_duckdb(duckdb_logical_type type) {
  switch (duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_BOOLEAN: return arrow::boolean();
    case DUCKDB_TYPE_SQLNULL:
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_BIGINT:
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_USMALLINT:
    case DUCKDB_TYPE_UINTEGER: return arrow::int64();
    case DUCKDB_TYPE_UBIGINT: return arrow::decimal128(kUnsignedDigits, 0);
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT: return arrow::decimal128(kMostDigits, 0);
    case DUCKDB_TYPE_FLOAT:
    case DUCKDB_TYPE_DOUBLE: return arrow::float64();
    case DUCKDB_TYPE_DECIMAL:
      return arrow::decimal128(duckdb_decimal_width(type), duckdb_decimal_scale(type));
    case DUCKDB_TYPE_VARCHAR:
    case DUCKDB_TYPE_UUID:
    case DUCKDB_TYPE_ENUM:
    case DUCKDB_TYPE_INTERVAL:
    case DUCKDB_TYPE_TIME_TZ:
    case DUCKDB_TYPE_BIT: return arrow::utf8();
    case DUCKDB_TYPE_BLOB: return arrow::binary();
    case DUCKDB_TYPE_DATE: return arrow::date32();
    case DUCKDB_TYPE_TIME:
    case DUCKDB_TYPE_TIME_NS: return arrow::time64(arrow::TimeUnit::MICRO);
    case DUCKDB_TYPE_TIMESTAMP:
    case DUCKDB_TYPE_TIMESTAMP_TZ:
    case DUCKDB_TYPE_TIMESTAMP_S:
    case DUCKDB_TYPE_TIMESTAMP_MS:
    case DUCKDB_TYPE_TIMESTAMP_NS: return timestamp_type();
    case DUCKDB_TYPE_STRUCT: return record_type(type);
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_MAP:
    case DUCKDB_TYPE_ARRAY: return arrow::list(from_duckdb(item_type(type).get()));
    default:
      throw Error(
          "a column cannot hold a UNION, VARIANT, BIGNUM or GEOMETRY. Cast it to another type, as "
          "in `value::VARCHAR`.");
  }
}

ArrayPtr read_vectors(duckdb_logical_type type, std::span<const VectorPart> parts) {
  return arrow::MakeArray(VectorReader(type, parts).read());
}

}  // namespace millrace::sql
