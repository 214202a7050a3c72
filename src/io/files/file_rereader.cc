#include "io/files/file_rereader.h"

#include "base/text.h"
#include "base/units.h"
#include "formats/layout.h"
#include "io/files/text_stream.h"
#include "io/reruns/input_names.h"

namespace millrace {
namespace {

std::optional<Layout> stored_layout(const std::string& path, const Decoding& decoding) {
  const std::optional<FileStatus> file = status_of(path);
  if (!file || file->is_pipe) return std::nullopt;
  TextStream stream(*file, decoding.options.encoding);
  std::string head;
  std::optional<Layout> layout;
  while (!layout) {
    const std::size_t had = head.size();
    head.resize(had + 64 * kKiB);
    head.resize(had + stream.read(std::span(head).subspan(had)));
    layout =
        find_layout({path, head, stream.at_end() || std::ssize(head) >= 4 * kMiB}, decoding.options,
                    decoding.inferred ? nullptr : decoding.options.schema.get());
  }
  return layout;
}

}  // namespace

bool FileRereader::reads(const std::string& source) const {
  if (source == shown_name(reread_path_) || path_covers(reread_path_, source)) return true;
  // Rotation adds endings: app.log.1.gz was app.log.
  const std::size_t dot = source.find_last_of("./");
  return dot != std::string::npos && source[dot] == '.' && reads(source.substr(0, dot));
}

std::expected<Decoded, std::string> FileRereader::reread(Origin records) const {
  const RecordFormat format = decoding_->options.format;
  if (format == RecordFormat::parquet) return std::unexpected("its source now reads Parquet");
  const std::optional<Layout> layout =
      format == RecordFormat::csv ? stored_layout(records.source, *decoding_) : Layout{};
  if (layout) return make_decoder(*decoding_, *layout)->decode(std::move(records));
  return std::unexpected(message("it needs the header of {}, which is gone", records.source));
}

}  // namespace millrace
