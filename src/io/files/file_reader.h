#pragma once

#include <cstdint>
#include <memory>

#include "formats/decoder.h"
#include "io/files/text_stream.h"
#include "millrace/bytes.h"

namespace millrace {

/// How far a file has been read, and enough to know the file again.
struct Bookmark {
  /// In unpacked bytes, or for Parquet in rows.
  std::int64_t offset = 0;
  /// A hash of some of what lies before `offset`.
  std::uint64_t check = 0;
  /// It is in the middle of a line that was too long, and is already a dead letter.
  bool in_long_line = false;

  void write(ByteWriter& out) const;
  static Bookmark read(ByteReader& in);
};

/// Cuts one file into chunks. Failures throw JobError.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// Null if there is no whole record now. Unless the file is `complete` it may grow, so a last
  /// line with no end is left for later.
  virtual Chunk read(bool complete) = 0;
  /// The last read took all that it could.
  virtual bool at_end() const = 0;
  /// At the end, there is part of a record.
  virtual bool has_leftover() const { return false; }
  /// Another reader could reach the bookmark only by reading all that lies before it.
  virtual bool is_slow_to_reopen() const { return false; }
  /// Just after the chunks so far.
  virtual Bookmark bookmark() const = 0;
  /// About how much of the file, as stored, lies before the bookmark.
  virtual std::int64_t stored_offset() const = 0;
};

/// Opens the files of one source.
class FileOpener {
 public:
  /// With no schema, it reads the first records at `path` to infer one. Throws PipelineError.
  FileOpener(const std::string& path, ReadOptions options);

  const SchemaPtr& schema() const { return decoding_->schema; }
  bool inferred() const { return decoding_->inferred; }
  const std::shared_ptr<const Decoding>& decoding() const { return decoding_; }
  void set_chunk_bytes(std::int64_t chunk_bytes);
  /// For a source of one file: what comes before its first record, once it has given a chunk.
  std::shared_ptr<const std::string> keep_header() {
    return header_ = std::make_shared<std::string>();
  }

  /// Throws FileChanged unless the file holds what came before `from`.
  std::unique_ptr<FileReader> open(const FileStatus& file, const Bookmark& from);

 private:
  SchemaPtr infer(const std::string& path, const ReadOptions& options);

  /// A pipe that the schema was inferred from, and what that took out of it.
  std::unique_ptr<TextStream> pipe_;
  std::string pipe_head_;
  std::shared_ptr<std::string> header_;
  std::shared_ptr<const Decoding> decoding_;
  /// Until it is set, enough for a glance.
  std::int64_t chunk_bytes_ = 1024;
};

/// What a reader is made from.
struct Reading {
  FileStatus file;
  Bookmark from;
  std::shared_ptr<const Decoding> decoding;
  std::int64_t chunk_bytes;
  /// Where to keep the header, if anywhere.
  std::shared_ptr<std::string> header;
};

/// For JSON, CSV and text. `head` has already been taken from the stream.
std::unique_ptr<FileReader> read_records(Reading reading, std::unique_ptr<TextStream> stream,
                                         std::string_view head);
std::unique_ptr<FileReader> read_parquet(Reading reading);

/// How many files a source has open at once.
std::size_t most_open_files(const std::string& path);

/// Begins a source's snapshot, and reads past that beginning.
std::string start_snapshot();
ByteReader open_snapshot(std::string_view snapshot);

}  // namespace millrace
