#include "io/archive/archive_rows.h"

#include <numeric>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/properties.h>

#include "base/units.h"
#include "host/status.h"

namespace millrace {
namespace {

enum class Place : std::uint8_t {
  run,
  sequence,
  source,
  position,
  arrival,
  published,
  key,
  attributes,
  payload,
  chunk,
};

const arrow::Field& field_at(Place place) {
  return *archive_schema()->field(std::to_underlying(place));
}

std::int64_t micros(Timestamp time) { return time.time_since_epoch().count(); }

template <class Array>
const Array& column_at(const arrow::RecordBatch& rows, Place place) {
  return static_cast<const Array&>(*rows.columns()[std::to_underlying(place)]);
}

Timestamp time_at(const arrow::RecordBatch& rows, Place place, std::int64_t row) {
  return Timestamp(Duration(column_at<arrow::TimestampArray>(rows, place).Value(row)));
}

template <class Builder>
ArrayPtr build_column(Place place, const Messages& chunk, const auto& append) {
  Builder builder(field_at(place).type(), arrow::default_memory_pool());
  must(builder.Reserve(std::ssize(chunk)));
  for (std::size_t index = 0; index < chunk.size(); ++index) append(builder, index);
  return must(builder.Finish());
}

ArrayPtr bytes_column(const Messages& chunk,
                      std::optional<Messages::Slice> Messages::Message::* member) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < chunk.size(); ++index) {
    if (const auto& slice = chunk[index].*member) bytes += slice->size;
  }
  arrow::BinaryBuilder builder;
  must(builder.Reserve(std::ssize(chunk)));
  must(builder.ReserveData(bytes));
  for (std::size_t index = 0; index < chunk.size(); ++index) {
    const auto& slice = chunk[index].*member;
    slice ? builder.UnsafeAppend(chunk.view(*slice)) : builder.UnsafeAppendNull();
  }
  return must(builder.Finish());
}

/// Only a chunk's first message says how the chunk arrived.
ArrayPtr chunk_column(std::int64_t messages, const Arrival& arrival) {
  std::string bytes;
  ByteWriter out(bytes);
  arrival.write(out);
  arrow::BinaryBuilder builder;
  if (messages > 0) {
    must(builder.Append(bytes));
    must(builder.AppendNulls(messages - 1));
  }
  return must(builder.Finish());
}

ArrayPtr attributes_column(const Messages& chunk) {
  arrow::BinaryBuilder names;
  arrow::BinaryBuilder values;
  std::vector<std::int32_t> offsets(chunk.size() + 1);
  for (std::size_t index = 0; index < chunk.size(); ++index) {
    for (const auto& [name, value] : chunk.attributes(index)) {
      must(names.Append(chunk.view(name)));
      must(values.Append(chunk.view(value)));
    }
    offsets[index + 1] = static_cast<std::int32_t>(chunk[index].attributes_end);
  }
  const TypePtr& type = field_at(Place::attributes).type();
  const auto pairs = must(arrow::StructArray::Make({must(names.Finish()), must(values.Finish())},
                                                   type->field(0)->type()->fields()));
  return std::make_shared<arrow::ListArray>(type, std::ssize(chunk),
                                            arrow::Buffer::FromVector(std::move(offsets)), pairs);
}

}  // namespace

const SchemaPtr& archive_schema() {
  const auto required = [](const char* name, const TypePtr& type) {
    return arrow::field(name, type, /*nullable=*/false);
  };
  static const SchemaPtr schema = arrow::schema({
      required("run", timestamp_type()),
      required("sequence", arrow::int64()),
      required("source", arrow::utf8()),
      required("position", arrow::int64()),
      required("arrival", timestamp_type()),
      arrow::field("published", timestamp_type()),
      arrow::field("key", arrow::binary()),
      required("attributes", arrow::list(required(
                                 "element", arrow::struct_({required("name", arrow::binary()),
                                                            required("value", arrow::binary())})))),
      arrow::field("payload", arrow::binary()),
      arrow::field("chunk", arrow::binary()),
  });
  return schema;
}

// Dictionaries and statistics of payloads would cost as much as compressing them, to no end.
// A page of version 2 is compressed without being copied first, and a small one stays in the cache.
std::shared_ptr<parquet::WriterProperties> archive_encoding() {
  parquet::WriterProperties::Builder properties;
  properties.compression(arrow::Compression::ZSTD)
      ->compression_level(1)
      ->data_page_version(parquet::ParquetDataPageVersion::V2)
      ->data_pagesize(kMiB / 4)
      ->enable_page_checksum()
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->disable_statistics()
      ->disable_dictionary()
      ->enable_dictionary("source");
  for (const Place place :
       {Place::run, Place::sequence, Place::position, Place::arrival, Place::published}) {
    properties.encoding(field_at(place).name(), parquet::Encoding::DELTA_BINARY_PACKED);
  }
  return properties.build();
}

ColumnsPtr archive_rows(const Messages& chunk, const Recording& recording) {
  const auto repeated = [&](const arrow::Scalar& value) {
    return must(arrow::MakeArrayFromScalar(value, std::ssize(chunk)));
  };
  const auto sequence = [&](auto& numbers, std::int64_t index) {
    numbers.UnsafeAppend(recording.sequence + index);
  };
  const auto position = [&](auto& numbers, std::size_t index) {
    numbers.UnsafeAppend(chunk[index].position);
  };
  const auto published = [&](auto& times, std::size_t index) {
    const std::optional<Timestamp>& time = chunk[index].published;
    time ? times.UnsafeAppend(micros(*time)) : times.UnsafeAppendNull();
  };
  return arrow::RecordBatch::Make(
      archive_schema(), std::ssize(chunk),
      arrow::ArrayVector{
          repeated(arrow::TimestampScalar(micros(recording.run), timestamp_type())),
          build_column<arrow::Int64Builder>(Place::sequence, chunk, sequence),
          repeated(arrow::StringScalar(chunk.source)),
          build_column<arrow::Int64Builder>(Place::position, chunk, position),
          repeated(arrow::TimestampScalar(micros(recording.next.time), timestamp_type())),
          build_column<arrow::TimestampBuilder>(Place::published, chunk, published),
          bytes_column(chunk, &Messages::Message::key), attributes_column(chunk),
          bytes_column(chunk, &Messages::Message::payload),
          chunk_column(std::ssize(chunk), recording.next)});
}

ColumnsPtr renumbered(const arrow::RecordBatch& chunk, const Recording& recording) {
  const std::int64_t messages = chunk.num_rows();
  std::vector<std::int64_t> sequence(messages);
  std::ranges::iota(sequence, recording.sequence);
  arrow::ArrayVector columns = chunk.columns();
  columns[std::to_underlying(Place::run)] = must(arrow::MakeArrayFromScalar(
      arrow::TimestampScalar(micros(recording.run), timestamp_type()), messages));
  columns[std::to_underlying(Place::sequence)] =
      std::make_shared<arrow::Int64Array>(messages, arrow::Buffer::FromVector(std::move(sequence)));
  columns[std::to_underlying(Place::chunk)] = chunk_column(messages, recording.next);
  return arrow::RecordBatch::Make(archive_schema(), messages, std::move(columns));
}

ArchiveFile extent_of(const arrow::RecordBatch& rows) {
  return {time_at(rows, Place::run, 0),
          column_at<arrow::Int64Array>(rows, Place::sequence).Value(0), rows.num_rows()};
}

Timestamp last_arrival_in(const arrow::RecordBatch& rows) {
  return time_at(rows, Place::arrival, rows.num_rows() - 1);
}

std::optional<Arrival> chunk_beginning_at(const arrow::RecordBatch& rows, std::int64_t row) {
  const auto chunks = std::dynamic_pointer_cast<arrow::BinaryArray>(rows.GetColumnByName("chunk"));
  if (!chunks || chunks->IsNull(row)) return std::nullopt;
  ByteReader in(chunks->GetView(row));
  return Arrival::read(in);
}

std::int64_t take_messages(const arrow::RecordBatch& rows, std::int64_t row, Messages& chunk) {
  const auto& chunks = column_at<arrow::BinaryArray>(rows, Place::chunk);
  const auto& positions = column_at<arrow::Int64Array>(rows, Place::position);
  const auto& published = column_at<arrow::TimestampArray>(rows, Place::published);
  const auto& keys = column_at<arrow::BinaryArray>(rows, Place::key);
  const auto& payloads = column_at<arrow::BinaryArray>(rows, Place::payload);
  const auto& attributes = column_at<arrow::ListArray>(rows, Place::attributes);
  const auto& pairs = static_cast<const arrow::StructArray&>(*attributes.values());
  const auto& names = static_cast<const arrow::BinaryArray&>(*pairs.field(0));
  const auto& values = static_cast<const arrow::BinaryArray&>(*pairs.field(1));
  const auto keep = [&](const arrow::BinaryArray& column) {
    return column.IsNull(row) ? std::nullopt : std::optional(chunk.keep(column.GetView(row)));
  };

  chunk.source = column_at<arrow::StringArray>(rows, Place::source).GetView(row);
  chunk.arrival = time_at(rows, Place::arrival, row);
  do {
    Messages::Message taken{keep(payloads), keep(keys), positions.Value(row)};
    if (published.IsValid(row)) taken.published = Timestamp(Duration(published.Value(row)));
    chunk.add(taken);
    for (int pair = attributes.value_offset(row); pair < attributes.value_offset(row + 1); ++pair) {
      chunk.add_attribute(names.GetView(pair), values.GetView(pair));
    }
    ++row;
  } while (row < rows.num_rows() && chunks.IsNull(row));
  return row;
}

}  // namespace millrace
