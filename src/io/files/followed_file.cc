#include "io/files/followed_file.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "host/log.h"
#include "io/files/bucket.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// How long a file that cannot be read is taken to be still arriving.
constexpr Duration kPatience = 1min;

/// Such a file is written once, and is no use until it is whole.
bool is_written_whole(std::string_view path) {
  return is_object_path(path) || path.ends_with(".gz") || path.ends_with(".zst") ||
         path.ends_with(".parquet");
}

std::string_view without_backup_ending(std::string_view path) {
  for (const std::string_view ending : {"~", ".bak", ".orig"}) {
    if (path.ends_with(ending)) return path.substr(0, path.size() - ending.size());
  }
  return path;
}

std::string head_of(const FileStatus& file) {
  std::string head(64 * kKiB, '\0');
  head.resize(open_stream(file)->read(head));
  return head;
}

}  // namespace

// A date in the future says nothing about a writer.
bool has_stood_still(const FileStatus& file, Duration wanted, Timestamp now) {
  return std::chrono::abs(now - file.modified) >= wanted;
}

FollowedFile::FollowedFile(ByteReader& in)
    : status_{std::string(in.text()), in.fixed<FileId>(), in.fixed<std::int64_t>(),
              in.fixed<Timestamp>()},
      bookmark_(Bookmark::read(in)),
      caught_up_(in.fixed<bool>()),
      has_leftover_(in.fixed<bool>()),
      rotated_(in.fixed<bool>()),
      lost_(in.fixed<bool>()) {}

void FollowedFile::write(ByteWriter& out) const {
  out.text(status_.path);
  out.fixed(status_.id);
  out.fixed(status_.size);
  out.fixed(status_.modified);
  bookmark_.write(out);
  for (const bool flag : {caught_up_, has_leftover_, rotated_, is_over()}) out.fixed(flag);
}

std::string_view FollowedFile::name() const { return without_backup_ending(status_.path); }

bool FollowedFile::continue_in(const FileStatus& file, FileOpener& opener, Timestamp now) {
  if (file == status_ && !in_doubt_ && !lost_) return true;
  const bool is_same_file = file.id == status_.id;
  failed_ = false;
  try {
    // Should a file that has grown also have been written anew, its reader will find that out.
    const bool has_grown = is_same_file && file.path == status_.path && file.size > status_.size;
    if (!has_grown || !has_begun() || !reader_ || !reader_->is_slow_to_reopen()) {
      std::unique_ptr<FileReader> checked = has_begun() ? opener.open(file, bookmark_) : nullptr;
      if (reader_) reader_ = std::move(checked);
    }
  } catch (const FileChanged&) {
    if (is_same_file) close();
    return false;
  } catch (const Unavailable&) {
    throw;
  } catch (const JobError& error) {
    if (!is_same_file) return false;
    status_ = file;
    wait_out(error, now);
  }
  rotated_ |= without_backup_ending(file.path) != name();
  status_ = file;
  caught_up_ = in_doubt_ = lost_ = false;
  return true;
}

std::optional<bool> FollowedFile::is_copied_in(const FileStatus& packed) try {
  if (packed_copy_ == packed.id) return true;
  const std::string head = head_of(packed);
  if (head.empty()) return std::nullopt;
  if (head_of(status_).starts_with(head)) packed_copy_ = packed.id;
  return packed_copy_ == packed.id;
} catch (const Unavailable&) {
  throw;
} catch (const JobError&) {
  return std::nullopt;
}

void FollowedFile::lose() {
  lost_ = true;
  // Unlike a file, an object cannot be read on once it is removed.
  if (is_object_path(status_.path)) close();
  if (!reader_ && status_.size > 0 && (!caught_up_ || has_leftover_)) {
    notice(message("{} was removed or overwritten before its end had been read.", status_.path));
  }
}

bool FollowedFile::is_complete(Timestamp now) const {
  return lost_ || winding_down_ || is_written_whole(status_.path) ||
         (rotated_ && has_stood_still(status_, kStillness, now));
}

bool FollowedFile::is_settling(Timestamp now) const {
  if (in_doubt_) return !lost_;
  // An object is never seen half written.
  const bool may_be_partial = is_written_whole(status_.path) && !is_object_path(status_.path);
  return !caught_up_ && !lost_ && (failed_ || may_be_partial) &&
         !has_stood_still(status_, failed_ ? kPatience : kStillness, now);
}

bool FollowedFile::is_ready(Timestamp now) {
  if (lost_) return is_open();
  if (!caught_up_) return !is_settling(now);
  if (!has_leftover_) return false;
  if (is_complete(now)) return true;
  if (has_stood_still(status_, kStillness, now) && !std::exchange(told_of_leftover_, true)) {
    notice(
        message("The last record of {} is unfinished. It will be read once its line ends, or the "
                "job is drained.",
                status_.path));
  }
  return false;
}

std::int64_t FollowedFile::bytes_left() const {
  const std::int64_t offset = reader_ ? reader_->stored_offset() : bookmark_.offset;
  return caught_up_ || is_over() ? 0 : std::max<std::int64_t>(status_.size - offset, 0);
}

Chunk FollowedFile::read(FileOpener& opener, Timestamp now) {
  try {
    if (!reader_) reader_ = opener.open(status_, bookmark_);
    Chunk chunk = reader_->read(is_complete(now));
    bookmark_ = reader_->bookmark();
    caught_up_ = reader_->at_end();
    has_leftover_ = reader_->has_leftover() && !is_complete(now);
    if (caught_up_ && (lost_ || is_written_whole(status_.path))) close();
    return chunk;
  } catch (const FileChanged&) {
    close();
    caught_up_ = false;
    in_doubt_ = true;
  } catch (const Unavailable&) {
    throw;
  } catch (const JobError& error) {
    wait_out(error, now);
  }
  return nullptr;
}

void FollowedFile::wait_out(const JobError& error, Timestamp now) {
  if (has_stood_still(status_, kPatience, now)) throw JobError(error.what());
  notice(message("Waiting up to {} for a file that may still be arriving: {}",
                 format_duration(kPatience), error.what()));
  close();
  failed_ = true;
  caught_up_ = false;
}

}  // namespace millrace
