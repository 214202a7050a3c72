#pragma once

#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>

#include "formats/decoder.h"

namespace parquet::arrow {
class FileReader;
}

namespace millrace {

/// Reads a Parquet file some thousands of rows at a time, however large its row groups are.
/// Throws JobError, naming the file.
class ParquetReader {
 public:
  ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name);
  ~ParquetReader();

  /// As stored, not yet widened.
  SchemaPtr schema() const;
  std::int64_t rows() const;

  /// Call it once, before next().
  void start_at(std::int64_t row, std::int64_t chunk_bytes);
  /// Null at the end.
  ColumnsPtr next();

 private:
  void read_from_next_row();
  void shrink_batches(std::int64_t times);

  std::string doing_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::int64_t batch_rows_ = 1;
  std::int64_t next_row_ = 0;
  std::int64_t to_skip_ = 0;
};

/// Fits what a ParquetReader gave to the schema, by name. Safe on any thread.
Decoded decode_parquet(const arrow::RecordBatch& stored, const Decoding& decoding,
                       std::string source);

}  // namespace millrace
