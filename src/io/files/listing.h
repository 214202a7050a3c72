#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/time.h"

namespace millrace {

/// Stays with a file when it is renamed. The birth time tells apart two that had one inode in turn.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t born_ns = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

struct FileStatus {
  std::string path;
  FileId id;
  std::int64_t size = 0;
  Timestamp modified;
  /// It can be read only once: a pipe, a socket or a terminal.
  bool is_pipe = false;

  friend bool operator==(const FileStatus&, const FileStatus&) = default;
};

/// The path that stands for standard input.
inline constexpr auto kStandardInput = "-";

/// What messages and dead letters call the file.
std::string shown_name(const std::string& path);

/// Nothing if it is missing or a folder. Throws JobError if it cannot be looked at.
std::optional<FileStatus> status_of(const std::string& path);

/// The file at `path`, those in the folder, or those that the glob matches, in order of name.
/// Wildcards pass over hidden files, and a folder also over those that begin with `_`.
std::vector<FileStatus> find_files(const std::string& path);

/// As find_files(), but throws PipelineError if there are none.
std::vector<FileStatus> require_files(const std::string& path);

}  // namespace millrace
