#include "data/row_codec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include "data/column_builder.h"

namespace millrace {
namespace {

using Column = RowEncoder::Column;

/// One spelling each for zero and NaN, so that they group as they do in SQL.
double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

/// Writes into room that has been measured out.
struct Cursor {
  char* at;

  void raw(std::string_view bytes) { at = std::ranges::copy(bytes, at).out; }
};

/// Counts what would be written.
struct Ruler {
  std::uint32_t size;

  void raw(std::string_view bytes) { size += bytes.size(); }
};

template <class T>
void put(T value, auto& out) {
  out.raw({reinterpret_cast<const char*>(&value), sizeof value});
}

/// As ByteWriter::varint.
[[gnu::always_inline]] inline void put_length(std::uint32_t length, auto& out) {
  for (; length >= 0x80; length >>= 7) put<std::uint8_t>(length | 0x80, out);
  put<std::uint8_t>(length, out);
}

template <class Out>
[[gnu::noinline]] Out encode_members(const Column& column, std::int64_t at, Out out);

template <class Out>
[[gnu::always_inline]] inline void encode_present(const Column& column, Kind kind, std::int64_t row,
                                                  Out& out) {
  put(true, out);
  const std::int64_t at = column.offset + row;
  const auto copy = [&](std::size_t width) { out.raw({column.values + at * width, width}); };
  switch (kind) {
    case Kind::integer:
    case Kind::time:
    case Kind::timestamp: return copy(8);
    case Kind::date: return copy(4);
    case Kind::decimal: return copy(16);
    case Kind::boolean:
      return put(arrow::bit_util::GetBit(reinterpret_cast<const std::uint8_t*>(column.values), at),
                 out);
    case Kind::real: return put(canonical(reinterpret_cast<const double*>(column.values)[at]), out);
    case Kind::text:
    case Kind::bytes:
      put_length(column.bounds[at + 1] - column.bounds[at], out);
      return out.raw({column.values + column.bounds[at], column.values + column.bounds[at + 1]});
    case Kind::record:
    case Kind::list: out = encode_members(column, at, out);
  }
}

template <class Out>
[[gnu::always_inline]] inline void encode_value(const Column& column, std::int64_t row, Out& out) {
  column.is_null(row) ? put(false, out) : encode_present(column, column.kind, row, out);
}

/// Calls `loop` with a function that encodes a row of the column. The usual kinds of key get one
/// that has nothing left to decide.
[[gnu::always_inline]] inline void with_encoder(const Column& column, const auto& loop) {
  const bool is_whole = column.validity == nullptr;
  if (is_whole && (column.kind == Kind::integer || column.kind == Kind::timestamp)) {
    loop([&](RowId row, auto& out) { encode_present(column, Kind::integer, row, out); });
  } else if (is_whole && column.kind == Kind::text) {
    loop([&](RowId row, auto& out) { encode_present(column, Kind::text, row, out); });
  } else {
    loop([&](RowId row, auto& out) { encode_value(column, row, out); });
  }
}

// It takes `out` by value so that the callers' loops can keep theirs in a register.
template <class Out>
Out encode_members(const Column& column, std::int64_t at, Out out) {
  if (column.kind == Kind::record) {
    for (const Column& field : column.children) encode_value(field, at, out);
    return out;
  }
  put_length(column.bounds[at + 1] - column.bounds[at], out);
  for (auto item = column.bounds[at]; item < column.bounds[at + 1]; ++item) {
    encode_value(column.children[0], item, out);
  }
  return out;
}

void decode_members(ByteReader& in, ColumnBuilder& column);

[[gnu::always_inline]] inline void decode_value(ByteReader& in, ColumnBuilder& column) {
  if (!in.fixed<bool>()) return column.append_null();
  switch (column.kind()) {
    case Kind::boolean: return column.append(in.fixed<bool>());
    case Kind::integer:
    case Kind::real:
    case Kind::time:
    case Kind::timestamp: return column.append(in.fixed<std::int64_t>());
    case Kind::date: return column.append(in.fixed<std::int32_t>());
    case Kind::decimal: return column.append(in.fixed<std::array<std::int64_t, 2>>());
    case Kind::text:
    case Kind::bytes: return column.append_text(in.text());
    case Kind::record:
    case Kind::list: return decode_members(in, column);
  }
}

void decode_members(ByteReader& in, ColumnBuilder& column) {
  if (column.kind() == Kind::record) {
    for (ColumnBuilder& field : column.children()) decode_value(in, field);
    return column.end_record();
  }
  for (auto items = in.varint(); items > 0; --items) decode_value(in, column.children().front());
  column.end_list();
}

}  // namespace

RowEncoder::Column::Column(const arrow::ArrayData& data)
    : kind(kind_of(*data.type)), offset(data.offset) {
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
  Ruler ruler{};
  for (const Column& column : columns_) encode_value(column, row, ruler);
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + ruler.size, [&](char* bytes, std::size_t size) {
    Cursor cursor{bytes + start};
    for (const Column& column : columns_) encode_value(column, row, cursor);
    return size;
  });
}

[[gnu::flatten]] void RowEncoder::measure(std::span<const RowId> rows,
                                          std::span<std::uint32_t> sizes) const {
  for (const Column& column : columns_) {
    with_encoder(column, [&](const auto& encode_row) {
      for (const RowId row : rows) {
        Ruler ruler{sizes[row]};
        encode_row(row, ruler);
        sizes[row] = ruler.size;
      }
    });
  }
}

[[gnu::flatten]] void RowEncoder::encode(std::span<const RowId> rows,
                                         std::span<const std::uint32_t> starts, char* out) const {
  std::vector<Cursor> cursors(rows.size());
  std::ranges::transform(rows, cursors.begin(),
                         [=](RowId row) { return Cursor{out + starts[row]}; });
  for (const Column& column : columns_) {
    with_encoder(column, [rows, all = cursors.data()](const auto& encode_row) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        Cursor cursor = all[i];
        encode_row(rows[i], cursor);
        all[i] = cursor;
      }
    });
  }
}

RowDecoder::RowDecoder(SchemaPtr schema) : schema_(std::move(schema)) { start(); }
RowDecoder::RowDecoder(RowDecoder&&) noexcept = default;
RowDecoder::~RowDecoder() = default;

void RowDecoder::start() {
  constexpr std::size_t kFewRows = 7;
  columns_.clear();
  for (const auto& field : schema_->fields()) columns_.emplace_back(field, kFewRows);
}

void RowDecoder::append(ByteReader& in) {
  for (ColumnBuilder& column : columns_) decode_value(in, column);
  ++size_;
}

void RowDecoder::append_nulls() {
  for (ColumnBuilder& column : columns_) column.append_null();
  ++size_;
}

ColumnsPtr RowDecoder::finish() {
  arrow::ArrayDataVector finished;
  for (ColumnBuilder& column : columns_) finished.push_back(column.finish());
  start();
  return arrow::RecordBatch::Make(schema_, std::exchange(size_, 0), std::move(finished));
}

}  // namespace millrace
