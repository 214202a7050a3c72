#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/time.h"

namespace millrace {

/// One checkpoint's messages. Its name says which they are, so a listing shows any gap.
struct ArchiveFile {
  Timestamp run;
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::string path;
  std::int64_t size = 0;

  std::int64_t end() const { return first + count; }
  friend auto operator<=>(const ArchiveFile&, const ArchiveFile&) = default;
};

/// The archive of one source. docs/state-format.md specifies it. Failures throw JobError.
class ArchiveFolder {
 public:
  ArchiveFolder(const std::string& root, std::string_view step);

  static std::vector<ArchiveFolder> all_under(const std::string& root);

  const std::string& path() const { return path_; }
  /// Below path(), for a file whose last message arrived at `arrival`.
  static std::string name_of(const ArchiveFile& file, Timestamp arrival);

  /// In the order of their messages.
  std::vector<ArchiveFile> files() const;
  std::int64_t size() const;
  /// Whether expire() has ever deleted anything.
  bool has_expired() const;

  /// Durably moves a local file in. Doing it again changes nothing.
  void publish(const std::string& staged, const std::string& name) const;
  /// Deletes the days that ended by `time`, and returns their size.
  std::int64_t expire(Timestamp time) const;

 private:
  explicit ArchiveFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

/// Any text as one name in a path, with `%XX` for each byte that could mean something there.
std::string as_folder_name(std::string_view text);

}  // namespace millrace
