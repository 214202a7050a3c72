#include "formats/parquet_reader.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "formats/schema.h"
#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::int64_t kMostRowsPerChunk = 16'384;
constexpr std::int64_t kLargestBatch = 32 * kMiB;
constexpr std::int64_t kLargestBlock = 256 * kMiB;

/// A few bytes of a file can ask for any amount of memory.
class BoundedPool final : public arrow::ProxyMemoryPool {
 public:
  BoundedPool() : ProxyMemoryPool(arrow::default_memory_pool()) {}

  arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
    return size > kLargestBlock ? refusal() : ProxyMemoryPool::Allocate(size, alignment, out);
  }
  arrow::Status Reallocate(std::int64_t old_size, std::int64_t size, std::int64_t alignment,
                           std::uint8_t** block) override {
    if (size > kLargestBlock) return refusal();
    return ProxyMemoryPool::Reallocate(old_size, size, alignment, block);
  }

 private:
  static arrow::Status refusal() {
    return arrow::Status::OutOfMemory("one page or one row of it unpacks to more than ",
                                      format_size(kLargestBlock), ", the limit");
  }
};

bool is_local_time(const arrow::DataType& type) {
  return type.id() == arrow::Type::TIMESTAMP &&
         static_cast<const arrow::TimestampType&>(type).timezone().empty();
}

/// Columns that are only to be counted as unknown are left out, and counted.
ColumnsPtr widened_columns(const arrow::RecordBatch& stored, const Decoding& decoding,
                           const std::string& source, std::map<std::string, std::int64_t>& counts) {
  arrow::compute::CastOptions cast;
  cast.allow_time_truncate = true;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  const auto is_declared = [&](const std::string& name) {
    return decoding.options.schema->GetFieldIndex(name) >= 0;
  };
  // Rows with none of the schema's fields go on whole, to be dead letters.
  const bool leaves_out = decoding.unknown_fields == UnknownFields::count &&
                          (decoding.options.unknown_fields ||
                           std::ranges::any_of(stored.schema()->field_names(), is_declared));
  for (int i = 0; i < stored.num_columns(); ++i) {
    const std::string& name = stored.column_name(i);
    const ArrayPtr column = stored.column(i);
    if (leaves_out && !is_declared(name)) {
      counts[decoding.unknown_label(name)] += column->length() - column->null_count();
      continue;
    }
    // As text, a time without a zone is read in the source's zone like any other.
    const bool needs_zone =
        is_local_time(*column->type()) && !decoding.options.spelling.time_zone.empty();
    const TypePtr type = needs_zone ? arrow::utf8() : widened(column->type());
    const std::string doing = message("cannot read the column `{}` of {}", name, source);
    if (!type) throw JobError(message("{}: it is a {}", doing, column->type()->ToString()));
    fields.push_back(arrow::field(name, type));
    columns.push_back(must(arrow::compute::Cast(*column, type, cast), doing));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), stored.num_rows(), std::move(columns));
}

/// The rows as they are, if they plainly fit the schema.
std::optional<Decoded> as_stored(const arrow::RecordBatch& rows, const Decoding& decoding) {
  const arrow::Schema& declared = *decoding.options.schema;
  if (rows.num_columns() != decoding.schema->num_fields()) return std::nullopt;
  arrow::ArrayVector columns;
  for (const auto& field : declared.fields()) {
    const ArrayPtr column = rows.GetColumnByName(field->name());
    if (!column || !column->type()->Equals(field->type()) ||
        (!field->nullable() && column->null_count() > 0) || !column->ValidateFull().ok()) {
      return std::nullopt;
    }
    columns.push_back(column);
  }
  if (std::ssize(columns) != rows.num_columns()) return std::nullopt;
  Decoded decoded{.columns = arrow::RecordBatch::Make(decoding.schema, rows.num_rows(), columns)};
  for (RecordId record = 0; record < rows.num_rows(); ++record) {
    decoded.records.push_back(record);
    decoded.origin.records.push_back({.position = record});
  }
  return decoded;
}

/// Rows of other types go by way of JSON, so that one set of rules converts and refuses values.
Decoded converted(const arrow::RecordBatch& rows, const Decoding& decoding,
                  const std::string& source) {
  const auto text = std::make_shared<std::string>();
  std::vector<std::size_t> bounds{0};
  for (RowId row = 0; row < rows.num_rows(); ++row) {
    write_json_row(rows, row, *text);
    bounds.push_back(text->size());
  }
  text->append(kRecordPadding, ' ');
  Origin origin{.source = source, .storage = text};
  for (RowId row = 0; row < rows.num_rows(); ++row) {
    origin.records.push_back({{text->data() + bounds[row], text->data() + bounds[row + 1]}, row});
  }
  return make_json_decoder(decoding)->decode(std::move(origin));
}

}  // namespace

ParquetReader::ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                             const std::string& name)
    : doing_(message("cannot read {} as Parquet", name)) {
  static BoundedPool pool;
  parquet::ReaderProperties pages(&pool);
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties columns;
  columns.set_pre_buffer(false);
  columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  must(builder.Open(std::move(file), pages), doing_);
  file_ = must(builder.memory_pool(&pool)->properties(columns)->Build(), doing_);
}

ParquetReader::~ParquetReader() = default;

SchemaPtr ParquetReader::schema() const {
  SchemaPtr schema;
  must(file_->GetSchema(&schema), doing_);
  return schema;
}

std::int64_t ParquetReader::rows() const { return file_->parquet_reader()->metadata()->num_rows(); }

void ParquetReader::start_at(std::int64_t row, std::int64_t chunk_bytes) {
  const auto metadata = file_->parquet_reader()->metadata();
  std::int64_t row_bytes = 1;
  for (int i = 0; i < metadata->num_row_groups(); ++i) {
    const auto group = metadata->RowGroup(i);
    row_bytes = std::max(row_bytes,
                         group->total_byte_size() / std::max<std::int64_t>(group->num_rows(), 1));
  }
  batch_rows_ = std::clamp<std::int64_t>(chunk_bytes / row_bytes, 1, kMostRowsPerChunk);
  next_row_ = row;
  read_from_next_row();
}

void ParquetReader::read_from_next_row() {
  const auto metadata = file_->parquet_reader()->metadata();
  std::vector<int> groups;
  to_skip_ = next_row_;
  for (int i = 0; i < metadata->num_row_groups(); ++i) {
    const std::int64_t rows = metadata->RowGroup(i)->num_rows();
    if (groups.empty() && rows <= to_skip_) {
      to_skip_ -= rows;
    } else {
      groups.push_back(i);
    }
  }
  file_->set_batch_size(batch_rows_);
  batches_ = must(file_->GetRecordBatchReader(groups), doing_);
}

void ParquetReader::shrink_batches(std::int64_t times) {
  batch_rows_ = std::max<std::int64_t>(batch_rows_ / times, 1);
  read_from_next_row();
}

// A file gives the sizes of its rows as encoded, so a long value that they repeat shows only here.
ColumnsPtr ParquetReader::next() {
  constexpr std::int64_t kShrinkage = 16;
  while (true) {
    const arrow::Result<ColumnsPtr> read = batches_->Next();
    if (read.status().IsOutOfMemory() && batch_rows_ > 1) {
      shrink_batches(kShrinkage);
      continue;
    }
    ColumnsPtr batch = must(read, doing_);
    if (!batch) return nullptr;
    const bool is_large = batch_rows_ > 1 && arrow::util::TotalBufferSize(*batch) > kLargestBatch;
    const std::int64_t skipped = std::min(to_skip_, batch->num_rows());
    to_skip_ -= skipped;
    next_row_ += batch->num_rows() - skipped;
    if (is_large) shrink_batches(kShrinkage);
    if (skipped < batch->num_rows()) return batch->Slice(skipped);
  }
}

Decoded decode_parquet(const arrow::RecordBatch& stored, const Decoding& decoding,
                       std::string source) {
  std::map<std::string, std::int64_t> counts;
  const ColumnsPtr rows = widened_columns(stored, decoding, source, counts);
  std::optional<Decoded> decoded = as_stored(*rows, decoding);
  if (!decoded) decoded = converted(*rows, decoding, source);
  for (const auto& [name, count] : counts) decoded->counts[name] += count;
  decoded->origin.source = std::move(source);
  decoded->extent = stored.num_rows();
  return std::move(*decoded);
}

}  // namespace millrace
