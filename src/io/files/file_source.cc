#include "io/files/file_source.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "graph/placement.h"
#include "io/files/bucket.h"
#include "io/files/file_input.h"
#include "io/files/file_rereader.h"
#include "io/files/outage.h"
#include "io/files/pipe_source.h"
#include "io/files/watch_source.h"

namespace millrace {
namespace {

/// Reads once the files that are there when the job begins.
class FileSource final : public Source, public FileRereader, public Divisible, public AtPath {
 public:
  FileSource(std::string path, FileOpener opener, bool assume_new)
      : FileRereader(path, opener.decoding()),
        path_(std::move(path)),
        opener_(std::move(opener)),
        assume_new_(assume_new) {}

  SchemaPtr schema() const override { return opener_.schema(); }
  bool bounded() const override { return true; }
  std::string path() const override { return path_; }

  void keep_to(Share share) override { share_ = share; }

  std::string unite(std::span<const std::string> snapshots) const override {
    std::string whole = start_snapshot();
    for (const std::string& snapshot : snapshots) whole += open_snapshot(snapshot).rest();
    return whole;
  }

  std::vector<Input> inputs() override {
    list();
    std::vector<Input> inputs;
    inputs.reserve(files_.size());
    for (const File& file : files_) inputs.push_back(file.input);
    return inputs;
  }

  void open(const SourceContext& context) override {
    list();
    opener_.set_chunk_bytes(context.chunk_bytes);
    for (ByteReader in = open_snapshot(context.snapshot); !in.done();) {
      const std::uint64_t index = in.varint();
      if (index >= files_.size()) throw FileChanged(path_);
      File& file = files_[index];
      check_seal(file, in);
      file.finished = in.fixed<bool>();
      file.bookmark = Bookmark::read(in);
    }
    for (PartitionId id = 0; id < files_.size(); ++id) files_[id].finished |= !share_.has(id);
    for (const File& file : files_) unfinished_bytes_ += file.finished ? 0 : file.status.size;
  }

  Backlog poll(Timestamp now) override {
    now_ = now;
    std::erase_if(ready_, [&](PartitionId id) { return files_[id].finished; });
    for (; offered_ < files_.size() && ready_.size() < most_open_files(path_); ++offered_) {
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
    return outage_.applied_to(std::move(backlog), now);
  }

  Chunk read(PartitionId partition) override {
    File& file = files_[partition];
    Chunk chunk;
    try {
      if (!file.reader) file.reader = opener_.open(file.status, file.bookmark);
      chunk = file.reader->read(/*complete=*/true);
    } catch (const Unavailable& error) {
      file.reader.reset();
      outage_.begin(error, now_);
      return nullptr;
    }
    outage_.end();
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
      if (!share_.has(index) || (!file.finished && file.bookmark.offset == 0)) continue;
      out.varint(index);
      out.text(fingerprint_in_seal(file));
      out.signed_varint(file.input.version);
      out.fixed(file.finished);
      file.bookmark.write(out);
    }
    return bytes;
  }

 private:
  struct File {
    FileStatus status;
    Input input;
    Bookmark bookmark;
    bool finished = false;
    std::unique_ptr<FileReader> reader;
  };

  void list() {
    if (!files_.empty()) return;
    // All or none, since an outage has this called again.
    std::vector<File> files;
    for (const FileStatus& status : require_files(path_)) {
      // Nothing can tell beforehand what a pipe will bring.
      files.push_back({status, status.is_pipe ? Input{.name = shown_name(status.path),
                                                      .fingerprint = random_id()}
                                              : input_of(status, opener_, assume_new_)});
    }
    files_ = std::move(files);
  }

  static std::string fingerprint_in_seal(const File& file) {
    return file.status.is_pipe ? "" : file.input.fingerprint;
  }

  static void check_seal(const File& file, ByteReader& in) {
    if (in.text() != fingerprint_in_seal(file)) throw FileChanged(file.status.path);
    const std::int64_t microseconds = in.signed_varint();
    if (microseconds == file.input.version) return;
    if (is_object_path(file.status.path)) {
      throw JobError(
          message("{} has been uploaded again since this job began to read it. Start a new run "
                  "with --fresh.",
                  file.input.name));
    }
    constexpr std::int64_t kInSecond = 1'000'000;
    throw JobError(message(
        "the modification time of {} has changed since this job began to read it, and in so large "
        "a file that may be the only sign of an edit. If its content is the same, resume after "
        "`touch -d @{}.{}` on it. Otherwise start a new run with --fresh.",
        file.input.name, microseconds / kInSecond,
        std::to_string(kInSecond + microseconds % kInSecond).substr(1)));
  }

  std::string path_;
  FileOpener opener_;
  bool assume_new_;
  Share share_;
  /// A file's partition is its index.
  std::vector<File> files_;
  std::vector<PartitionId> ready_;
  PartitionId offered_ = 0;
  std::int64_t unfinished_bytes_ = 0;
  Outage outage_;
  Timestamp now_;
};

}  // namespace

std::unique_ptr<Source> make_file_source(FileSourceOptions options) {
  check_url(options.path);
  const auto named = is_object_path(options.path) ? std::nullopt : status_of(options.path);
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
  const bool is_transient =
      (is_pipe || options.path == kStandardInput) && options.read.format != RecordFormat::parquet;
  FileOpener opener(options.path, std::move(options.read));
  if (options.watch)
    return make_watch_source(std::move(options.path), std::move(opener), options.assume_new);
  auto decoding = opener.decoding();
  auto header = is_transient ? opener.keep_header() : nullptr;
  auto files = std::make_unique<FileSource>(options.path, std::move(opener), options.assume_new);
  if (!is_transient) return files;
  return make_pipe_source(std::move(options.path), std::move(files), std::move(decoding),
                          std::move(header));
}

}  // namespace millrace
