#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/io/type_fwd.h>
#include <parquet/type_fwd.h>

#include "data/types.h"

namespace millrace {

/// Writes one Parquet file, holding at most a row group in memory. Failures throw JobError.
class ParquetWriter {
 public:
  /// Throws PipelineError if such a file could not be written.
  static void check(const arrow::Schema& schema, const std::string& compression);

  ParquetWriter(const arrow::Schema& schema, const std::string& compression,
                std::shared_ptr<arrow::io::OutputStream> file);
  ParquetWriter(const arrow::Schema& schema, std::shared_ptr<parquet::WriterProperties> properties,
                std::shared_ptr<arrow::io::OutputStream> file);
  ~ParquetWriter();

  void write(const arrow::RecordBatch& rows);
  /// Writes the footer, and leaves the file open.
  void finish();

 private:
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t row_group_bytes_ = 0;
};

}  // namespace millrace
