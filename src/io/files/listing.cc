#include "io/files/listing.h"

#include <filesystem>
#include <set>
#include <span>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "host/disk.h"
#include "io/files/bucket.h"
#include "io/reruns/input_names.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr auto kWildcards = "*?[";

std::vector<std::string> parts_of(const std::string& glob) {
  const fs::path pattern(glob);
  std::vector<std::string> parts(pattern.begin(), pattern.end());
  if (glob.ends_with("**")) parts.emplace_back("*");
  return parts;
}

bool is_folder(const fs::path& path) {
  std::error_code missing;
  return fs::is_directory(path.empty() ? "." : path, missing);
}

/// Adds whatever lies at `parts` below `base`.
void expand(const fs::path& base, std::span<const std::string> parts,
            std::set<std::string>& paths) {
  if (parts.empty()) {
    paths.insert(base);
    return;
  }
  const std::string& part = parts.front();
  if (part.find_first_of(kWildcards) == std::string::npos) {
    return expand(base / part, parts.subspan(1), paths);
  }
  if (!is_folder(base)) return;
  const bool crosses_folders = part == "**";
  if (crosses_folders) expand(base, parts.subspan(1), paths);
  for (const std::string& name : local_disk().list(base.empty() ? "." : base)) {
    if (name != part && fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    if (!crosses_folders) {
      expand(base / name, parts.subspan(1), paths);
    } else if (!fs::is_symlink(base / name)) {  // A link could lead back up.
      expand(base / name, parts, paths);
    }
  }
}

/// Lists once, below the part of the path that has no wildcards.
std::vector<FileStatus> find_objects(const std::string& path) {
  const std::size_t wildcard = path.find_first_of(kWildcards);
  std::string folder = wildcard == std::string::npos ? path : folder_of(path.substr(0, wildcard));
  if (folder.ends_with('/')) folder.pop_back();
  const bool deep = path.contains("**") || path.find('/', wildcard) != std::string::npos;
  std::vector<FileStatus> objects = Bucket::of(path).list(folder, deep);
  std::erase_if(objects, [&](const FileStatus& object) { return !path_covers(path, object.path); });
  return objects;
}

}  // namespace

std::string shown_name(const std::string& path) {
  return path == kStandardInput ? "standard input" : path;
}

std::optional<FileStatus> status_of(const std::string& path) {
  if (is_object_path(path)) return Bucket::of(path).status_of(path);
  struct statx facts{};
  const char* const real = path == kStandardInput ? "/dev/stdin" : path.c_str();
  if (statx(AT_FDCWD, real, 0, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw JobError(message("cannot look at {}: {}", path, std::generic_category().message(errno)));
  }
  if (S_ISDIR(facts.stx_mode)) return std::nullopt;
  const auto since_1970 = [](statx_timestamp time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  return FileStatus{
      .path = path,
      .id = {makedev(facts.stx_dev_major, facts.stx_dev_minor), facts.stx_ino,
             since_1970(facts.stx_btime).count()},
      .size = static_cast<std::int64_t>(facts.stx_size),
      .modified = Timestamp(std::chrono::floor<Duration>(since_1970(facts.stx_mtime))),
      .is_pipe = !S_ISREG(facts.stx_mode)};
}

std::vector<FileStatus> find_files(const std::string& path) {
  if (std::optional<FileStatus> file = status_of(path)) return {std::move(*file)};
  if (is_object_path(path)) return find_objects(path);
  std::set<std::string> paths;
  if (!path.empty() && is_folder(path)) {
    expand(path, parts_of("[!_]*"), paths);
  } else {
    expand({}, parts_of(path), paths);
  }
  std::vector<FileStatus> files;
  for (const std::string& match : paths) {
    std::optional<FileStatus> file = status_of(match);
    if (file && !file->is_pipe) files.push_back(std::move(*file));
  }
  return files;
}

std::vector<FileStatus> require_files(const std::string& path) {
  std::vector<FileStatus> files = find_files(path);
  if (!files.empty()) return files;
  const std::string hint = path.starts_with('~') ? "Write the home folder out in full."
                           : path.starts_with('/') || is_object_path(path)
                               ? "Check the path."
                               : message("Paths start from {}.", fs::current_path().string());
  throw PipelineError(message("no file matches `{}`. {}", path, hint), path);
}

}  // namespace millrace
