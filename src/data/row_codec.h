#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"
#include "millrace/bytes.h"

namespace millrace {

class ColumnBuilder;

/// Writes the values of some columns a row at a time, for keys and for rows held in state. Equal
/// values give equal bytes, and NULL equals NULL. The columns must outlive the encoder.
class RowEncoder {
 public:
  explicit RowEncoder(const arrow::RecordBatch& columns);
  explicit RowEncoder(const arrow::Array& column);

  /// Appends to `out`.
  void encode(RowId row, std::string& out) const;

  /// For many rows, these two are much faster. Adds each row's encoded size to `sizes[row]`.
  void measure(std::span<const RowId> rows, std::span<std::uint32_t> sizes) const;
  /// Writes each row at `out + starts[row]`.
  void encode(std::span<const RowId> rows, std::span<const std::uint32_t> starts, char* out) const;

  /// A column's buffers, looked up once.
  struct Column {
    explicit Column(const arrow::ArrayData& data);
    bool is_null(std::int64_t row) const;

    Kind kind;
    std::int64_t offset;
    const std::uint8_t* validity = nullptr;
    const char* values = nullptr;
    const std::int32_t* bounds = nullptr;
    std::vector<Column> children;
  };
  const std::vector<Column>& columns() const { return columns_; }

 private:
  std::vector<Column> columns_;
};

/// Builds columns from what a RowEncoder wrote.
class RowDecoder {
 public:
  explicit RowDecoder(SchemaPtr schema);
  RowDecoder(RowDecoder&&) noexcept;
  ~RowDecoder();

  /// Reads one row.
  void append(ByteReader& in);
  void append_nulls();
  std::int64_t size() const { return size_; }

  /// Hands over the rows so far and starts again.
  ColumnsPtr finish();

 private:
  void start();

  SchemaPtr schema_;
  std::vector<ColumnBuilder> columns_;
  std::int64_t size_ = 0;
};

}  // namespace millrace
