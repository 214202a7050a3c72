#include "io/files/file_reader.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "formats/inference.h"
#include "formats/parquet_reader.h"
#include "formats/schema.h"
#include "host/log.h"
#include "io/files/bucket.h"
#include "io/files/file_heads.h"

namespace millrace {
namespace {

constexpr std::uint8_t kSnapshotVersion = 2;

[[noreturn]] void refuse_header(const Inference::HeaderDoubt& doubt, const std::string& path) {
  const std::string choice =
      doubt.preamble_lines
          ? message(
                "be the header, below a preamble. If so, set `skiprows: {}`, and if it is a "
                "record, `header: true`",
                *doubt.preamble_lines)
          : "be the header or a record. Set `header: true` or `header: false`";
  throw PipelineError(message("in {}, `{}` could {}.", shown_name(path), doubt.line, choice), path);
}

}  // namespace

void Bookmark::write(ByteWriter& out) const {
  out.fixed(offset);
  out.fixed(check);
  out.fixed(in_long_line);
}

Bookmark Bookmark::read(ByteReader& in) {
  return {in.fixed<std::int64_t>(), in.fixed<std::uint64_t>(), in.fixed<bool>()};
}

FileOpener::FileOpener(const std::string& path, ReadOptions options) {
  const bool is_text = options.format == RecordFormat::text;
  if (is_text && !options.schema) {
    options.schema = arrow::schema({arrow::field("line", arrow::utf8())});
  }
  const bool inferred = !options.schema;
  if (inferred) options.schema = infer(path, options);
  decoding_ = std::make_shared<const Decoding>(std::move(options), inferred);
}

SchemaPtr FileOpener::infer(const std::string& path, const ReadOptions& options) try {
  const std::vector<FileStatus> files = require_files(path);
  if (options.format == RecordFormat::parquet) {
    return widened(*ParquetReader(open_stored(files.front().path), files.front().path).schema());
  }
  Inference inference(options);
  for (FileHead& head : sample_heads(files, options, Sampling::broad, inference)) {
    if (!head.pipe) continue;
    pipe_ = std::move(head.pipe);
    pipe_head_ = std::move(head.text);
  }
  if (const auto& doubt = inference.header_doubt()) refuse_header(*doubt, path);
  for (const std::string& doubt : inference.doubts())
    notice(message("In {}, {}", shown_name(path), doubt));
  if (SchemaPtr schema = inference.schema()) return schema;
  throw PipelineError(message("`{}` begins with no readable record to infer a schema from. Check "
                              "its format, or declare a `schema`.",
                              path),
                      path);
} catch (const JobError& error) {
  throw PipelineError(error.what(), path);
}

void FileOpener::set_chunk_bytes(std::int64_t chunk_bytes) {
  // A field takes up room in every row and item, even if the records leave it out.
  constexpr std::int64_t kOrdinaryWidth = 64;
  const std::int64_t width = count_fields(schema()->fields());
  chunk_bytes_ = chunk_bytes * kOrdinaryWidth / std::max(kOrdinaryWidth, width);
  chunk_bytes_ = std::max<std::int64_t>(chunk_bytes_, 1);
}

std::unique_ptr<FileReader> FileOpener::open(const FileStatus& file, const Bookmark& from) {
  Reading reading{file, from, decoding_, chunk_bytes_, header_};
  if (decoding_->options.format == RecordFormat::parquet) return read_parquet(std::move(reading));
  auto stream =
      pipe_ ? std::move(pipe_) : std::make_unique<TextStream>(file, decoding_->options.encoding);
  return read_records(std::move(reading), std::move(stream), std::exchange(pipe_head_, {}));
}

// An open object holds megabytes that were read ahead.
std::size_t most_open_files(const std::string& path) { return is_object_path(path) ? 8 : 64; }

std::string start_snapshot() { return {static_cast<char>(kSnapshotVersion)}; }

ByteReader open_snapshot(std::string_view snapshot) {
  ByteReader in(snapshot);
  if (!in.done() && in.fixed<std::uint8_t>() != kSnapshotVersion) {
    throw JobError("a source's position was stored by another version of Millrace");
  }
  return in;
}

}  // namespace millrace
