#include "io/files/file_source.h"

#include <algorithm>

#include "base/hash.h"
#include "io/files/file_reader.h"
#include "io/files/watch_source.h"

namespace millrace {
namespace {

/// Reads once the files that are there when the job begins.
class FileSource final : public Source {
 public:
  FileSource(std::string path, FileOpener opener)
      : path_(std::move(path)), opener_(std::move(opener)) {}

  SchemaPtr schema() const override { return opener_.schema(); }
  bool bounded() const override { return true; }

  std::vector<Input> inputs() override {
    list();
    std::vector<Input> inputs;
    inputs.reserve(files_.size());
    for (const File& file : files_) inputs.push_back(input_of(file));
    return inputs;
  }

  void open(const SourceContext& context) override {
    list();
    opener_.set_chunk_bytes(context.chunk_bytes);
    for (ByteReader in = open_snapshot(context.snapshot); !in.done();) {
      const std::uint64_t index = in.varint();
      if (index >= files_.size()) throw FileChanged(path_);
      File& file = files_[index];
      if (in.fixed<std::uint64_t>() != seal_of(file)) throw FileChanged(file.status.path);
      file.finished = in.fixed<bool>();
      file.bookmark = Bookmark::read(in);
    }
    for (const File& file : files_) unfinished_bytes_ += file.finished ? 0 : file.status.size;
  }

  Backlog poll(Timestamp /*now*/) override {
    std::erase_if(ready_, [&](PartitionId id) { return files_[id].finished; });
    for (; offered_ < files_.size() && ready_.size() < kMostOpenFiles; ++offered_) {
      if (!files_[offered_].finished) ready_.push_back(offered_);
    }
    Backlog backlog{
        .ready = ready_, .unopened = offered_ < files_.size(), .finished = ready_.empty()};
    if (files_.front().status.is_pipe) return backlog;
    std::int64_t left = unfinished_bytes_;
    for (const PartitionId id : ready_) {
      if (files_[id].reader) left -= files_[id].reader->stored_offset();
    }
    backlog.bytes_left = std::max<std::int64_t>(left, 0);
    return backlog;
  }

  Chunk read(PartitionId partition) override {
    File& file = files_[partition];
    if (!file.reader) file.reader = opener_.open(file.status, file.bookmark);
    Chunk chunk = file.reader->read(/*complete=*/true);
    file.bookmark = file.reader->bookmark();
    if (file.reader->at_end()) {
      file.finished = true;
      file.reader.reset();
      unfinished_bytes_ -= file.status.size;
    }
    return chunk;
  }

  std::string snapshot() override {
    std::string bytes = start_snapshot();
    ByteWriter out(bytes);
    for (std::size_t index = 0; index < files_.size(); ++index) {
      const File& file = files_[index];
      if (!file.finished && file.bookmark.offset == 0) continue;
      out.varint(index);
      out.fixed(seal_of(file));
      out.fixed(file.finished);
      file.bookmark.write(out);
    }
    return bytes;
  }

 private:
  struct File {
    FileStatus status;
    /// Zero for a pipe.
    std::uint64_t fingerprint = 0;
    Bookmark bookmark;
    bool finished = false;
    std::unique_ptr<FileReader> reader;
  };

  void list() {
    if (!files_.empty()) return;
    for (const FileStatus& status : require_files(path_)) {
      files_.push_back({status, status.is_pipe ? 0 : fingerprint_of(status.path, status.size)});
    }
  }

  /// An edit that a sampled fingerprint misses still shows in the file's date.
  static std::int64_t version_of(const FileStatus& file) {
    return file.size > kHashedWhole ? file.modified.time_since_epoch().count() : 0;
  }
  static std::uint64_t seal_of(const File& file) {
    return file.fingerprint + version_of(file.status);
  }

  static Input input_of(const File& file) {
    const FileStatus& status = file.status;
    // Nothing can tell beforehand what a pipe will bring.
    if (status.is_pipe) return {.name = shown_name(status.path), .fingerprint = random_id()};
    return {.name = shown_name(status.path),
            .size = status.size,
            .fingerprint = to_hex(file.fingerprint),
            .extends =
                [status](std::int64_t size, std::string_view fingerprint) {
                  return size <= status.size &&
                         to_hex(fingerprint_of(status.path, size)) == fingerprint;
                },
            .version = version_of(status)};
  }

  std::string path_;
  FileOpener opener_;
  /// A file's partition is its index.
  std::vector<File> files_;
  std::vector<PartitionId> ready_;
  PartitionId offered_ = 0;
  std::int64_t unfinished_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_file_source(FileSourceOptions options) {
  const std::optional<FileStatus> named = status_of(options.path);
  const bool is_pipe = named && named->is_pipe;
  if (options.watch && (is_pipe || options.path == kStandardInput)) {
    throw PipelineError("a pipe is read as it comes, until it is closed. Leave out `watch`.",
                        "watch");
  }
  if (is_pipe && options.read.format == RecordFormat::parquet) {
    throw PipelineError(
        "Parquet cannot be read from a pipe, since its index comes last. Save it "
        "to a file first.",
        options.path);
  }
  FileOpener opener(options.path, std::move(options.read));
  if (options.watch) return make_watch_source(std::move(options.path), std::move(opener));
  return std::make_unique<FileSource>(std::move(options.path), std::move(opener));
}

}  // namespace millrace
