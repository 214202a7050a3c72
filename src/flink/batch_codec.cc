#include "flink/batch_codec.h"

#include <numeric>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "data/keys.h"
#include "host/status.h"
#include "io/spool/frame.h"

namespace millrace::flink {
namespace {

/// Columns are used where they lie in the parcel, so their frame begins at a multiple of this.
constexpr std::size_t kAlignment = 8;

std::size_t padding_after(std::size_t offset) { return -offset % kAlignment; }

template <class T>
void encode_each(const PerRow<T>& values, std::span<const RowId> rows, std::string& parcel) {
  ByteWriter(parcel).fixed(values != nullptr);
  if (!values) return;
  const std::size_t start = parcel.size();
  parcel.resize(start + rows.size() * sizeof(T));
  for (char* next = &parcel[start]; const RowId row : rows) {
    std::memcpy(std::exchange(next, next + sizeof(T)), &(*values)[row], sizeof(T));
  }
}

template <class T>
void decode_each(ByteReader& in, std::size_t count, PerRow<T>& values) {
  if (!in.fixed<bool>()) return;
  std::vector<T> decoded(count);
  std::memcpy(decoded.data(), in.raw(count * sizeof(T)).data(), count * sizeof(T));
  values = share(std::move(decoded));
}

void encode_origin(const Batch& batch, ByteWriter out) {
  out.text(batch.origin->source);
  out.fixed(batch.origin->first_position);
  for (const RowId row : batch.rows()) {
    const Origin::Record& record = batch.origin->records[(*batch.records)[row]];
    out.signed_varint(record.position);
    out.varint(record.raw.data() == nullptr ? 0 : record.raw.size() + 1);
    out.raw(record.raw);
  }
}

void decode_origin(ByteReader& in, const Bytes& parcel, Batch& batch) {
  Origin origin{.source = std::string(in.text()), .storage = parcel};
  origin.first_position = in.fixed<std::int64_t>();
  origin.records.resize(batch.size());
  for (Origin::Record& record : origin.records) {
    record.position = in.signed_varint();
    if (const std::size_t size = in.varint(); size > 0) record.raw = in.raw(size - 1);
  }
  std::vector<RecordId> records(batch.size());
  std::ranges::iota(records, 0);
  batch.records = share(std::move(records));
  batch.origin = std::make_shared<const Origin>(std::move(origin));
}

}  // namespace

void encode_batch(const Batch& batch, std::string& parcel) {
  ByteWriter out(parcel);
  out.text(std::string_view(*must(arrow::ipc::SerializeSchema(*batch.columns->schema()))));
  const Bytes frame = pack_frame(batch);
  out.varint(frame->size());
  parcel.append(padding_after(parcel.size()), '\0');
  out.raw(std::string_view(*frame));

  encode_each(batch.event_times, batch.rows(), parcel);
  encode_each(batch.watermarks, batch.rows(), parcel);
  encode_each(batch.windows, batch.rows(), parcel);
  encode_each(batch.panes, batch.rows(), parcel);
  out.fixed(batch.keys != nullptr);
  if (batch.keys) {
    for (const RowId row : batch.rows()) out.text((*batch.keys)[row].bytes);
  }
  out.fixed(batch.origin != nullptr);
  if (batch.origin) encode_origin(batch, out);
}

Batch decode_batch(ByteReader& in, const Bytes& parcel) {
  arrow::io::BufferReader described(std::make_shared<arrow::Buffer>(in.text()));
  arrow::ipc::DictionaryMemo no_dictionaries;
  const SchemaPtr schema = must(arrow::ipc::ReadSchema(&described, &no_dictionaries));
  const std::size_t size = in.varint();
  const auto offset = [&] { return parcel->size() - std::ssize(in.rest()); };
  in.raw(padding_after(offset()));
  const std::int64_t start = offset();
  Batch batch{
      .columns = unpack_frame(arrow::SliceBuffer(parcel, start, std::ssize(in.raw(size))), schema)};
  if (!batch.columns) throw JobError("a batch was damaged on its way between two workers.");

  decode_each(in, batch.size(), batch.event_times);
  decode_each(in, batch.size(), batch.watermarks);
  decode_each(in, batch.size(), batch.windows);
  decode_each(in, batch.size(), batch.panes);
  if (in.fixed<bool>()) {
    Keys keys;
    for (std::int64_t left = batch.size(); left > 0; --left) keys.push_back(Key::of(in.text()));
    batch.keys = std::make_shared<const Keys>(std::move(keys));
  }
  if (in.fixed<bool>()) decode_origin(in, parcel, batch);
  return batch;
}

}  // namespace millrace::flink
