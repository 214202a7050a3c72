#include "io/spool/frame.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/hash.h"
#include "host/status.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

/// Most 64-bit columns span a small range within a batch, so they are stored as distances from
/// their least value. That halves a typical spool for less CPU than writing the bytes would take.
struct Narrowing {
  std::uint64_t least = 0;
  /// Bytes a value. Zero if the column is stored as it is.
  std::uint64_t width = 0;
};

bool holds_int64(const arrow::DataType& type) {
  const Kind kind = kind_of(type);
  return kind == Kind::integer || kind == Kind::timestamp || kind == Kind::time;
}

/// Calls `visit` with a zero of the unsigned type that is `width` bytes wide.
auto with_width(std::uint64_t width, const auto& visit) {
  switch (width) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

TypePtr stored_type(const Narrowing& narrowing) {
  return with_width(narrowing.width,
                    []<class T>(T) { return arrow::CTypeTraits<T>::type_singleton(); });
}

Narrowing narrowing_of(const std::int64_t* values, std::span<const RowId> rows) {
  auto least = std::numeric_limits<std::int64_t>::max();
  auto most = std::numeric_limits<std::int64_t>::min();
  for (const RowId row : rows) {
    least = std::min(least, values[row]);
    most = std::max(most, values[row]);
  }
  const auto base = static_cast<std::uint64_t>(least);
  const unsigned bits = std::bit_width(static_cast<std::uint64_t>(most) - base);
  return {base, std::bit_ceil((bits + 7) / 8)};
}

ArrayPtr narrow(const ArrayPtr& column, std::span<const RowId> rows, Narrowing& narrowing) {
  const auto* values = column->data()->GetValues<std::int64_t>(1);
  narrowing = narrowing_of(values, rows);
  std::shared_ptr stored = must(arrow::AllocateBuffer(std::ssize(rows) * narrowing.width));
  with_width(narrowing.width, [&, least = narrowing.least]<class T>(T) {
    std::ranges::transform(rows, stored->mutable_data_as<T>(),
                           [=](RowId row) { return static_cast<T>(values[row] - least); });
  });
  const auto validity = column->null_count() == 0 ? nullptr : take(column, rows)->null_bitmap();
  return arrow::MakeArray(
      arrow::ArrayData::Make(stored_type(narrowing), std::ssize(rows), {validity, stored}));
}

ArrayPtr widen(const arrow::ArrayData& stored, const Narrowing& narrowing, const TypePtr& type) {
  std::shared_ptr values = must(arrow::AllocateBuffer(stored.length * sizeof(std::int64_t)));
  with_width(narrowing.width, [&, least = narrowing.least]<class T>(T) {
    std::ranges::transform(std::span(stored.GetValues<T>(1), stored.length),
                           values->mutable_data_as<std::uint64_t>(),
                           [=](T distance) { return least + distance; });
  });
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, stored.length, {stored.buffers[0], values}, stored.null_count));
}

std::uint64_t checksum_of(const arrow::Buffer& frame) {
  return hash_bytes(std::string_view(frame).substr(sizeof FrameHead::checksum));
}

}  // namespace

std::shared_ptr<arrow::Buffer> pack_frame(const Batch& batch) {
  std::string narrowings;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : batch.columns->columns()) {
    Narrowing narrowing;
    if (holds_int64(*column->type())) {
      columns.push_back(narrow(column, batch.rows(), narrowing));
    } else {
      columns.push_back(batch.selection ? take(column, batch.rows()) : column);
    }
    fields.push_back(arrow::field("", columns.back()->type()));
    ByteWriter(narrowings).fixed(narrowing);
  }
  const auto stored = arrow::RecordBatch::Make(arrow::schema(fields), batch.size(), columns);
  const auto options = arrow::ipc::IpcWriteOptions::Defaults();
  arrow::ipc::IpcPayload payload;
  must(arrow::ipc::GetRecordBatchPayload(*stored, options, &payload));

  const std::shared_ptr<arrow::Buffer> frame = must(arrow::AllocateBuffer(
      sizeof(FrameHead) + narrowings.size() + arrow::ipc::GetPayloadSize(payload, options)));
  const FrameHead head{.size = static_cast<std::uint32_t>(frame->size()),
                       .rows = static_cast<std::uint32_t>(batch.size())};
  arrow::io::FixedSizeBufferWriter out(frame);
  must(out.Write(&head, sizeof head));
  must(out.Write(narrowings));
  std::int32_t metadata_size = 0;
  must(arrow::ipc::WriteIpcPayload(payload, options, &out, &metadata_size));
  const std::uint64_t checksum = checksum_of(*frame);
  std::memcpy(frame->mutable_data(), &checksum, sizeof checksum);
  return frame;
}

ColumnsPtr unpack_frame(const std::shared_ptr<arrow::Buffer>& frame, const SchemaPtr& schema) {
  ByteReader in{std::string_view(*frame)};
  if (in.fixed<FrameHead>().checksum != checksum_of(*frame)) return nullptr;
  std::vector<Narrowing> narrowings;
  arrow::FieldVector fields;
  for (const auto& field : schema->fields()) {
    const Narrowing& narrowing = narrowings.emplace_back(in.fixed<Narrowing>());
    fields.push_back(narrowing.width == 0 ? field : field->WithType(stored_type(narrowing)));
  }
  arrow::io::BufferReader message(arrow::SliceBuffer(frame, frame->size() - in.rest().size()));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  const auto stored = must(arrow::ipc::ReadRecordBatch(
      arrow::schema(fields), &no_dictionaries, arrow::ipc::IpcReadOptions::Defaults(), &message));

  arrow::ArrayVector columns = stored->columns();
  for (int i = 0; i < schema->num_fields(); ++i) {
    if (narrowings[i].width == 0) continue;
    columns[i] = widen(*columns[i]->data(), narrowings[i], schema->field(i)->type());
  }
  return arrow::RecordBatch::Make(schema, stored->num_rows(), std::move(columns));
}

}  // namespace millrace
