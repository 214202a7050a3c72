#include "io/files/output_record.h"

#include "base/hash.h"
#include "base/text.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

/// Its last byte is the version.
constexpr std::string_view kMagic = "MRFILES\2";

}  // namespace

OutputRecord OutputRecord::load(OutputPlace& place, const std::string& path) {
  const std::optional<std::string> bytes = place.read(path);
  if (!bytes) return {};
  ByteReader in(*bytes);
  const bool sound =
      bytes->size() >= kMagic.size() + sizeof(std::uint64_t) && in.raw(kMagic.size()) == kMagic;
  const std::uint64_t checksum = sound ? in.fixed<std::uint64_t>() : 0;
  if (!sound || checksum != hash_bytes(in.rest())) {
    throw JobError(
        message("{} is damaged, or a newer Millrace wrote it. Restore it, or write to another "
                "`path`.",
                path));
  }
  OutputRecord record{.epoch = in.signed_varint(), .rows = in.signed_varint()};
  while (!in.done()) {
    record.inputs.push_back({.run_id = std::string(in.text()),
                             .name = std::string(in.text()),
                             .size = in.signed_varint(),
                             .fingerprint = std::string(in.text()),
                             .whole = in.fixed<bool>()});
  }
  return record;
}

void OutputRecord::store(OutputPlace& place, const std::string& path) const {
  std::string body;
  ByteWriter out(body);
  out.signed_varint(epoch);
  out.signed_varint(rows);
  for (const TakenInput& input : inputs) {
    out.text(input.run_id);
    out.text(input.name);
    out.signed_varint(input.size);
    out.text(input.fingerprint);
    out.fixed(input.whole);
  }
  std::string head(kMagic);
  ByteWriter(head).fixed(hash_bytes(body));
  place.replace(path, head + body);
}

}  // namespace millrace
