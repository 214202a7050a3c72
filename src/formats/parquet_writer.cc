#include "formats/parquet_writer.h"

#include <arrow/io/memory.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include "base/text.h"
#include "base/units.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Counted before encoding.
constexpr std::int64_t kLargestRowGroup = 32 * kMiB;
/// A column with more distinct values is written plainly. A larger dictionary saves little room in
/// such a row group, and every value waits for memory to look itself up.
constexpr std::int64_t kLargestDictionary = 128 * kKiB;

std::shared_ptr<parquet::WriterProperties> compressed_with(const std::string& compression) {
  const auto codec = must(
      arrow::util::Codec::GetCompressionType(compression == "none" ? "uncompressed" : compression));
  return parquet::WriterProperties::Builder()
      .compression(codec)
      ->dictionary_pagesize_limit(kLargestDictionary)
      ->enable_page_checksum()
      ->build();
}

}  // namespace

void ParquetWriter::check(const arrow::Schema& schema, const std::string& compression) {
  try {
    ParquetWriter(schema, compression, std::make_shared<arrow::io::MockOutputStream>()).finish();
  } catch (const JobError& error) {
    throw PipelineError(message("Parquet cannot hold these rows: {}", error.what()));
  }
  if (schema.num_fields() == 0) throw PipelineError("Parquet cannot hold rows with no fields.");
}

ParquetWriter::ParquetWriter(const arrow::Schema& schema, const std::string& compression,
                             std::shared_ptr<arrow::io::OutputStream> file)
    : ParquetWriter(schema, compressed_with(compression), std::move(file)) {}

ParquetWriter::ParquetWriter(const arrow::Schema& schema,
                             std::shared_ptr<parquet::WriterProperties> properties,
                             std::shared_ptr<arrow::io::OutputStream> file)
    : writer_(must(parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(),
                                                    std::move(file), std::move(properties)))) {}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::write(const arrow::RecordBatch& rows) {
  if (row_group_bytes_ >= kLargestRowGroup) {
    must(writer_->NewBufferedRowGroup());
    row_group_bytes_ = 0;
  }
  must(writer_->WriteRecordBatch(rows));
  row_group_bytes_ += must(arrow::util::ReferencedBufferSize(rows));
}

void ParquetWriter::finish() { must(writer_->Close()); }

}  // namespace millrace
