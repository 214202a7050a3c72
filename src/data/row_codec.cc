#include "data/row_codec.h"

#include <cmath>
#include <limits>
#include <utility>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/record_batch.h>

#include "host/status.h"

namespace millrace {
namespace {

using Column = RowEncoder::Column;

/// One spelling each for zero and NaN, so that they group as they do in SQL.
double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

void encode_value(const Column& column, std::int64_t row, ByteWriter& out) {
  const bool present = !column.is_null(row);
  out.fixed(present);
  if (!present) return;
  const std::int64_t at = column.offset + row;
  switch (column.kind) {
    case Kind::boolean:
      return out.fixed(
          arrow::bit_util::GetBit(reinterpret_cast<const std::uint8_t*>(column.values), at));
    case Kind::real:
      return out.fixed(canonical(reinterpret_cast<const double*>(column.values)[at]));
    case Kind::text:
    case Kind::bytes:
      return out.text({column.values + column.bounds[at], column.values + column.bounds[at + 1]});
    case Kind::record:
      for (const Column& field : column.children) encode_value(field, at, out);
      return;
    case Kind::list:
      out.varint(column.bounds[at + 1] - column.bounds[at]);
      for (auto item = column.bounds[at]; item < column.bounds[at + 1]; ++item) {
        encode_value(column.children[0], item, out);
      }
      return;
    default: return out.raw(std::string_view(column.values + at * column.width, column.width));
  }
}

template <class Builder>
arrow::Status decode_fixed(ByteReader& in, arrow::ArrayBuilder& builder) {
  return static_cast<Builder&>(builder).Append(in.fixed<typename Builder::value_type>());
}

arrow::Status decode_value(ByteReader& in, Kind kind, arrow::ArrayBuilder& builder) {
  if (!in.fixed<bool>()) return builder.AppendNull();
  switch (kind) {
    case Kind::boolean: return decode_fixed<arrow::BooleanBuilder>(in, builder);
    case Kind::integer: return decode_fixed<arrow::Int64Builder>(in, builder);
    case Kind::real: return decode_fixed<arrow::DoubleBuilder>(in, builder);
    case Kind::date: return decode_fixed<arrow::Date32Builder>(in, builder);
    case Kind::time: return decode_fixed<arrow::Time64Builder>(in, builder);
    case Kind::timestamp: return decode_fixed<arrow::TimestampBuilder>(in, builder);
    case Kind::decimal:
      return static_cast<arrow::FixedSizeBinaryBuilder&>(builder).Append(in.raw(16));
    case Kind::text:
    case Kind::bytes: return static_cast<arrow::BinaryBuilder&>(builder).Append(in.text());
    case Kind::record:
      for (int field = 0; field < builder.num_children(); ++field) {
        arrow::ArrayBuilder& child = *builder.child(field);
        must(decode_value(in, kind_of(*child.type()), child));
      }
      return static_cast<arrow::StructBuilder&>(builder).Append();
    case Kind::list: {
      auto& list = static_cast<arrow::ListBuilder&>(builder);
      must(list.Append());
      const Kind item_kind = kind_of(*list.value_builder()->type());
      for (auto items = in.varint(); items > 0; --items) {
        must(decode_value(in, item_kind, *list.value_builder()));
      }
      return arrow::Status::OK();
    }
  }
  std::unreachable();
}

}  // namespace

RowEncoder::Column::Column(const arrow::ArrayData& data)
    : kind(kind_of(*data.type)), width(data.type->byte_width()), offset(data.offset) {
  if (data.MayHaveNulls()) validity = data.GetValues<std::uint8_t>(0, 0);
  const bool has_bytes = kind == Kind::text || kind == Kind::bytes;
  if (has_bytes || kind == Kind::list) bounds = data.GetValues<std::int32_t>(1, 0);
  if (data.buffers.size() > 1) values = data.GetValues<char>(has_bytes ? 2 : 1, 0);
  for (const auto& child : data.child_data) children.emplace_back(*child);
}

bool RowEncoder::Column::is_null(std::int64_t row) const {
  return validity != nullptr && !arrow::bit_util::GetBit(validity, offset + row);
}

RowEncoder::RowEncoder(const arrow::RecordBatch& columns) {
  for (const auto& data : columns.column_data()) columns_.emplace_back(*data);
}

RowEncoder::RowEncoder(const arrow::Array& column) : columns_{Column(*column.data())} {}

void RowEncoder::encode(RowId row, std::string& out) const {
  ByteWriter writer(out);
  for (const Column& column : columns_) encode_value(column, row, writer);
}

RowDecoder::RowDecoder(SchemaPtr schema) : schema_(std::move(schema)) {
  for (const auto& field : schema_->fields()) {
    builders_.push_back(must(arrow::MakeBuilder(field->type())));
    kinds_.push_back(kind_of(*field->type()));
  }
}

RowDecoder::RowDecoder(RowDecoder&&) noexcept = default;
RowDecoder::~RowDecoder() = default;

void RowDecoder::append(ByteReader& in) {
  for (std::size_t i = 0; i < builders_.size(); ++i)
    must(decode_value(in, kinds_[i], *builders_[i]));
  ++size_;
}

void RowDecoder::append_nulls() {
  for (const auto& builder : builders_) must(builder->AppendNull());
  ++size_;
}

ColumnsPtr RowDecoder::finish() {
  arrow::ArrayVector columns;
  for (const auto& builder : builders_) columns.push_back(must(builder->Finish()));
  return arrow::RecordBatch::Make(schema_, std::exchange(size_, 0), std::move(columns));
}

}  // namespace millrace
