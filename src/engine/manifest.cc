#include "engine/manifest.h"

#include <charconv>

#include <arrow/util/base64.h>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdicts, accepted, filtered, duplicate, held)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Account, in, verdicts, dead, emitted, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger::Line, step, type, is_source, account)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger::Edge, from, to, sent, received)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ledger, lines, edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Committable, step, epoch, token)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rewrite, rows, field)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::SourceRecord, position, watermarks, recording)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::SinkRecord, target, committed, rewrites, rewrite)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest::Journal, table, first_group, last_group, file, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, run_id, began_at, epoch, bounded, ended, outlasting,
                                   identity, input_names, input_contents, sources, state_layouts,
                                   sinks, pending, journals, cold, ledger)

namespace {

constexpr std::string_view kMagic = "millrace checkpoint ";
constexpr int kFormat = 1;

/// JSON holds only text, and these are any bytes.
Manifest with_opaque_bytes(Manifest manifest, std::string (*convert)(std::string_view)) {
  for (auto& [name, source] : manifest.sources) {
    source = {convert(source.position), convert(source.watermarks), convert(source.recording)};
  }
  for (Committable& pending : manifest.pending) pending.token = convert(pending.token);
  return manifest;
}

std::string header_for(std::string_view body) {
  return message("{}{} {}\n", kMagic, kFormat, to_hex(hash_bytes(body)));
}

}  // namespace

std::string encode_manifest(const Manifest& manifest) {
  const nlohmann::json json = with_opaque_bytes(manifest, arrow::util::base64_encode);
  const std::string body =
      json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  return header_for(body) + body;
}

Manifest decode_manifest(std::string_view bytes, const std::string& path) {
  if (!bytes.starts_with(kMagic)) throw_damaged(path, "it does not begin as a checkpoint does");
  int format = 0;
  std::from_chars(bytes.begin() + kMagic.size(), bytes.end(), format);
  if (format > kFormat) {
    throw JobError(
        message("{} has format {}, and this release reads up to format {}. Run the job "
                "with the newer release that wrote it.",
                path, format, kFormat));
  }
  const std::string_view body = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(header_for(body))) throw_damaged(path, "its checksum is wrong");
  return with_opaque_bytes(nlohmann::json::parse(body), arrow::util::base64_decode);
}

void throw_damaged(const std::string& path, std::string_view how) {
  throw JobError(
      message("{} is damaged: {}. Restore the state folder from a backup, or start a "
              "new run with --fresh.",
              path, how));
}

}  // namespace millrace
