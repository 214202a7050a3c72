#include <algorithm>
#include <cstring>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "sql/database.h"
#include "sql/vectors.h"

namespace millrace::sql {
namespace {

using arrow::bit_util::GetBit;

LogicalType plain(duckdb_type id) { return LogicalType(duckdb_create_logical_type(id)); }

LogicalType struct_type(const arrow::FieldVector& fields) {
  // DuckDB has no record without fields, so this one gets a field that is always NULL.
  if (fields.empty()) return struct_type({arrow::field("_", arrow::boolean())});
  std::vector<LogicalType> owned;
  std::vector<duckdb_logical_type> types;
  std::vector<const char*> names;
  for (const auto& field : fields) {
    types.push_back(owned.emplace_back(to_duckdb(*field->type())).get());
    names.push_back(field->name().c_str());
  }
  return LogicalType(duckdb_create_struct_type(types.data(), names.data(), fields.size()));
}

std::uint64_t* writable_validity(duckdb_vector vector) {
  duckdb_vector_ensure_validity_writable(vector);
  return duckdb_vector_get_validity(vector);
}

/// Copies some rows of a column to a vector.
class VectorWriter {
 public:
  /// A record's own offset applies to its fields too.
  VectorWriter(const arrow::ArrayData& column, std::span<const RowId> rows, duckdb_vector vector,
               std::int64_t record_offset = 0)
      : column_(column), rows_(rows), vector_(vector), offset_(column.offset + record_offset) {}

  /// DuckDB wants the fields of a NULL record to be NULL too.
  void write(const std::uint64_t* record_validity = nullptr) const {
    write_validity(record_validity);
    switch (kind_of(*column_.type)) {
      case Kind::boolean: return write_booleans();
      case Kind::integer:
      case Kind::time:
      case Kind::timestamp: return write_numbers<std::int64_t>();
      case Kind::real: return write_numbers<double>();
      case Kind::date: return write_numbers<std::int32_t>();
      case Kind::decimal: return write_decimals();
      case Kind::text:
      case Kind::bytes: return write_strings();
      case Kind::record: return write_records();
      case Kind::list: return write_lists();
    }
  }

 private:
  template <class T>
  T* target() const {
    return static_cast<T*>(duckdb_vector_get_data(vector_));
  }

  void write_validity(const std::uint64_t* record_validity) const {
    if (record_validity != nullptr) {
      std::copy_n(record_validity, (rows_.size() + 63) / 64, writable_validity(vector_));
    }
    if (!column_.MayHaveNulls()) return;
    const std::uint8_t* valid = column_.buffers[0]->data();
    std::uint64_t* mask = writable_validity(vector_);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      mask[i / 64] &= ~(std::uint64_t{!GetBit(valid, offset_ + rows_[i])} << (i % 64));
    }
  }

  void write_booleans() const {
    const auto* bits = column_.GetValues<std::uint8_t>(1, 0);
    std::ranges::transform(rows_, target<bool>(), [bits, offset = offset_](RowId row) {
      return GetBit(bits, offset + row);
    });
  }

  template <class T>
  void write_numbers() const {
    const T* values = column_.GetValues<T>(1, offset_);
    if (rows_.back() - rows_.front() + 1 == rows_.size()) {
      std::copy_n(values + rows_.front(), rows_.size(), target<T>());
    } else {
      std::ranges::transform(rows_, target<T>(), [values](RowId row) { return values[row]; });
    }
  }

  /// DuckDB keeps a decimal in the smallest integer that holds it: the low bytes of ours.
  void write_decimals() const {
    const int digits = static_cast<const arrow::DecimalType&>(*column_.type).precision();
    if (digits <= 4) return write_low_bytes<2>();
    if (digits <= 9) return write_low_bytes<4>();
    if (digits <= 18) return write_low_bytes<8>();
    write_low_bytes<16>();
  }

  template <std::size_t width>
  void write_low_bytes() const {
    const auto* values = column_.GetValues<duckdb_hugeint>(1, offset_);
    char* out = target<char>();
    for (const RowId row : rows_) std::memcpy(std::exchange(out, out + width), values + row, width);
  }

  void write_strings() const {
    const auto* bounds = column_.GetValues<std::int32_t>(1, offset_);
    const char* bytes = column_.GetValues<char>(2, 0);
    const std::int32_t end = bounds[rows_.back() + 1];
    auto* out = target<duckdb_string_t>();
    for (const RowId row : rows_) {
      const std::uint32_t length = bounds[row + 1] - bounds[row];
      const char* text = bytes + bounds[row];
      auto& pointer = out->value.pointer;
      auto& inlined = out->value.inlined;
      ++out;
      inlined.length = length;
      if (length > sizeof(inlined.inlined)) {
        std::memcpy(pointer.prefix, text, sizeof(pointer.prefix));
        pointer.ptr = const_cast<char*>(text);
      } else if (end - bounds[row] >= 16) {
        // Copying a fixed size and masking off the rest saves a call and a branch on the length.
        __uint128_t padded = 0;
        std::memcpy(&padded, text, sizeof(padded));
        padded &= (__uint128_t{1} << (8 * length)) - 1;
        std::memcpy(inlined.inlined, &padded, sizeof(inlined.inlined));
      } else {
        std::ranges::fill(inlined.inlined, 0);
        std::copy_n(text, length, inlined.inlined);
      }
    }
  }

  void write_records() const {
    if (column_.child_data.empty()) {
      std::fill_n(writable_validity(duckdb_struct_vector_get_child(vector_, 0)),
                  (rows_.size() + 63) / 64, 0);
    }
    idx_t index = 0;
    for (const auto& field : column_.child_data) {
      VectorWriter(*field, rows_, duckdb_struct_vector_get_child(vector_, index++), offset_)
          .write(duckdb_vector_get_validity(vector_));
    }
  }

  void write_lists() const {
    const auto* bounds = column_.GetValues<std::int32_t>(1, offset_);
    auto* entry = target<duckdb_list_entry>();
    Rows items;
    for (const RowId row : rows_) {
      *entry++ = {items.size(), static_cast<idx_t>(bounds[row + 1] - bounds[row])};
      for (auto item = bounds[row]; item < bounds[row + 1]; ++item) items.push_back(item);
    }
    if (duckdb_list_vector_reserve(vector_, items.size()) == DuckDBError) {
      throw Error("the lists of one batch are too long for DuckDB");
    }
    duckdb_list_vector_set_size(vector_, items.size());
    write_vector(*column_.child_data[0], items, duckdb_list_vector_get_child(vector_));
  }

  const arrow::ArrayData& column_;
  std::span<const RowId> rows_;
  duckdb_vector vector_;
  std::int64_t offset_;
};

}  // namespace

LogicalType to_duckdb(const arrow::DataType& type) {
  switch (kind_of(type)) {
    case Kind::boolean: return plain(DUCKDB_TYPE_BOOLEAN);
    case Kind::integer: return plain(DUCKDB_TYPE_BIGINT);
    case Kind::real: return plain(DUCKDB_TYPE_DOUBLE);
    case Kind::decimal: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return LogicalType(duckdb_create_decimal_type(decimal.precision(), decimal.scale()));
    }
    case Kind::text: return plain(DUCKDB_TYPE_VARCHAR);
    case Kind::bytes: return plain(DUCKDB_TYPE_BLOB);
    case Kind::date: return plain(DUCKDB_TYPE_DATE);
    case Kind::time: return plain(DUCKDB_TYPE_TIME);
    case Kind::timestamp: return plain(DUCKDB_TYPE_TIMESTAMP);
    case Kind::record: return struct_type(type.fields());
    case Kind::list:
      return LogicalType(duckdb_create_list_type(to_duckdb(*type.field(0)->type()).get()));
  }
  std::unreachable();
}

void write_vector(const arrow::ArrayData& column, std::span<const RowId> rows,
                  duckdb_vector vector) {
  if (!rows.empty()) VectorWriter(column, rows, vector).write();
}

}  // namespace millrace::sql
