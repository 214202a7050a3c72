#include "io/files/file_reader.h"

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/inference.h"
#include "formats/parquet_reader.h"
#include "formats/schema.h"
#include "host/log.h"
#include "io/files/bucket.h"

namespace millrace {
namespace {

constexpr std::uint8_t kSnapshotVersion = 2;

constexpr std::size_t kSampleOfEachFile = kMiB;
constexpr std::size_t kSampleOfAllFiles = 8 * kMiB;
constexpr std::size_t kMostFilesSampled = 256;

/// Reads on into `head` until the sample is large enough and has shown `inference` a record. A pipe
/// gives what it has by its first pause.
void sample(ByteStream& stream, const std::string& name, std::size_t max_record_bytes,
            Inference& inference, std::string& head) {
  do {
    const std::size_t had = head.size();
    head.resize(had + std::max(had, kSampleOfEachFile));
    head.resize(had + stream.read(std::span(head).subspan(had)));
    if (head.size() > had || stream.at_end()) inference.add_head({name, head, stream.at_end()});
  } while (!stream.at_end() && head.size() <= max_record_bytes && !inference.has_values());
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
  std::size_t sampled = 0;
  for (const FileStatus& file : std::span(files).first(std::min(files.size(), kMostFilesSampled))) {
    auto stream = std::make_unique<TextStream>(file, options.encoding);
    std::string head;
    sample(*stream, shown_name(file.path), options.max_record_bytes, inference, head);
    sampled += head.size();
    if (file.is_pipe) {
      pipe_ = std::move(stream);
      pipe_head_ = std::move(head);
    }
    if (sampled >= kSampleOfAllFiles) break;
  }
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
