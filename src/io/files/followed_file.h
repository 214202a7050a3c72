#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/files/file_reader.h"

namespace millrace {

/// How long a file must stand still for its writer to be taken to have finished.
inline constexpr Duration kStillness = std::chrono::seconds(2);

bool has_stood_still(const FileStatus& file, Duration wanted, Timestamp now);

/// One run of records that a watching source follows, under whatever name it has by now.
class FollowedFile {
 public:
  explicit FollowedFile(FileStatus status) : status_(std::move(status)) {}
  explicit FollowedFile(ByteReader& in);
  void write(ByteWriter& out) const;

  const FileStatus& status() const { return status_; }
  bool has_begun() const { return bookmark_.offset > 0; }

  /// Goes on in the file given, if that holds what has been read so far.
  bool continue_in(const FileStatus& file, FileOpener& opener, Timestamp now);
  /// Its file is nowhere to be found. It reads what it still has open, and is then over.
  void lose();
  bool is_lost() const { return lost_; }
  bool is_over() const { return lost_ && !reader_; }
  /// Its path, less any ending that an editor gives to a backup.
  std::string_view name() const;
  /// Another file that comes under its name may hold records that it has given.
  bool guards_its_name() const { return has_begun() && !rotated_; }
  /// Whether `packed` begins, once unpacked, as this does. Nothing if too little of it has been
  /// written to tell.
  std::optional<bool> is_copied_in(const FileStatus& packed);
  /// No more will be waited for, so a last line needs no end.
  void wind_down() { winding_down_ = true; }

  /// Whether read() may give something. It tells the user of a last line that stays unfinished.
  bool is_ready(Timestamp now);
  /// It has bytes that cannot be read until the file stands still, or is looked at again.
  bool is_settling(Timestamp now) const;
  std::int64_t bytes_left() const;
  Chunk read(FileOpener& opener, Timestamp now);

  bool is_open() const { return reader_ != nullptr; }
  void close() { reader_.reset(); }

 private:
  bool is_complete(Timestamp now) const;
  void wait_out(const JobError& error, Timestamp now);

  FileStatus status_;
  Bookmark bookmark_;
  /// It has been read as far as it can be while `status_` holds.
  bool caught_up_ = false;
  bool has_leftover_ = false;
  /// It has been given another name, so its writer has moved on or soon will.
  bool rotated_ = false;
  bool lost_ = false;

  bool winding_down_ = false;
  bool failed_ = false;
  /// The bookmark must be checked at the next look, whatever the status says.
  bool in_doubt_ = false;
  bool told_of_leftover_ = false;
  std::optional<FileId> packed_copy_;
  std::unique_ptr<FileReader> reader_;
};

}  // namespace millrace
