#include "io/bigquery/cursor.h"

#include "base/hash.h"
#include "base/text.h"
#include "host/disk.h"
#include "millrace/bytes.h"

namespace millrace::bigquery {
namespace {

constexpr char kVersion = 1;

std::string path_of(const SinkContext& run) { return run.staging + "/cursor"; }

}  // namespace

Cursor Cursor::load(const SinkContext& run, const TableId& table) {
  if (!run.disk->exists(path_of(run))) return {};
  const std::string bytes = run.disk->read(path_of(run));
  ByteReader in(bytes);
  const auto checksum = in.fixed<std::uint64_t>();
  if (checksum != hash_bytes(in.rest()) || in.fixed<char>() != kVersion) {
    throw JobError(
        message("{} is damaged, or in a format that this Millrace cannot read. Restore "
                "it, or delete it and start a new run with --fresh.",
                path_of(run)));
  }
  if (in.text() != run.run_id || in.text() != table.path()) return {};
  return {.begun_at = in.signed_varint(),
          .epoch = in.signed_varint(),
          .stream = std::string(in.text()),
          .offset = in.signed_varint()};
}

void Cursor::save(const SinkContext& run, const TableId& table) const {
  std::string body(1, kVersion);
  ByteWriter out(body);
  out.text(run.run_id);
  out.text(table.path());
  out.signed_varint(begun_at);
  out.signed_varint(epoch);
  out.text(stream);
  out.signed_varint(offset);
  std::string bytes;
  ByteWriter(bytes).fixed(hash_bytes(body));
  run.disk->make_folder(run.staging);
  run.disk->replace(path_of(run), bytes + body);
}

}  // namespace millrace::bigquery
