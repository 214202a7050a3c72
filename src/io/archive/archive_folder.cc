#include "io/archive/archive_folder.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <set>

#include "base/text.h"
#include "data/json_text.h"
#include "host/disk.h"
#include "io/files/bucket.h"
#include "io/files/output_place.h"

namespace millrace {
namespace {

constexpr auto kFilePattern = "date=*/*.parquet";
constexpr auto kExpiredMark = "/_expired";

std::string_view last_name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// `folder` is taken as it is, even if it looks like a glob.
std::vector<FileStatus> find_below(const std::string& folder, std::string_view pattern) {
  std::string glob;
  for (const char letter : folder) {
    glob += std::string_view("*?[").contains(letter) ? std::string{'[', letter, ']'}
                                                     : std::string{letter};
  }
  return find_files(message("{}/{}", glob, pattern));
}

std::string day_of(Timestamp time) {
  const std::string text = format_timestamp(time);
  return "date=" + text.substr(0, text.find('T'));
}

std::optional<ArchiveFile> parse_file_name(std::string_view name) {
  const auto number_before = [&](std::string_view ending) {
    std::int64_t number = -1;
    name.remove_prefix(std::from_chars(name.begin(), name.end(), number).ptr - name.begin());
    if (!name.starts_with(ending)) return std::int64_t{-1};
    name.remove_prefix(ending.size());
    return number;
  };
  const std::int64_t run = number_before("-");
  const std::int64_t first = number_before("-");
  const std::int64_t count = number_before(".parquet");
  if (std::min({run, first, count}) < 0 || !name.empty()) return std::nullopt;
  return ArchiveFile{Timestamp(Duration(run)), first, count};
}

}  // namespace

std::string as_folder_name(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string name;
  for (const unsigned char byte : text) {
    if (std::isalnum(byte) != 0 || byte == '_' || byte == '-') {
      name += static_cast<char>(byte);
    } else {
      name += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return name;
}

ArchiveFolder::ArchiveFolder(const std::string& root, std::string_view step)
    : path_(message("{}/{}", root, as_folder_name(step))) {}

std::vector<ArchiveFolder> ArchiveFolder::all_under(const std::string& root) {
  std::vector<ArchiveFolder> folders;
  for (const FileStatus& file : find_below(root, message("*/{}", kFilePattern))) {
    const std::string path = folder_of(folder_of(file.path));
    if (folders.empty() || folders.back().path_ != path) folders.push_back(ArchiveFolder(path));
  }
  return folders;
}

std::string ArchiveFolder::name_of(const ArchiveFile& file, Timestamp arrival) {
  constexpr std::size_t kWidth = 15;
  std::string first = std::to_string(file.first);
  first.insert(0, kWidth - std::min(kWidth, first.size()), '0');
  return message("{}/{}-{}-{}.parquet", day_of(arrival), file.run.time_since_epoch().count(), first,
                 file.count);
}

std::vector<ArchiveFile> ArchiveFolder::files() const {
  std::vector<ArchiveFile> found;
  for (FileStatus& status : find_below(path_, kFilePattern)) {
    std::optional<ArchiveFile> file = parse_file_name(last_name_in(status.path));
    if (!file) continue;
    file->path = std::move(status.path);
    file->size = status.size;
    found.push_back(*std::move(file));
  }
  std::ranges::sort(found);
  return found;
}

std::int64_t ArchiveFolder::size() const {
  std::int64_t bytes = 0;
  for (const ArchiveFile& file : files()) bytes += file.size;
  return bytes;
}

bool ArchiveFolder::has_expired() const { return status_of(path_ + kExpiredMark).has_value(); }

void ArchiveFolder::publish(const std::string& staged, const std::string& name) const {
  const auto place = output_place(path_, local_disk());
  const std::string path = message("{}/{}", path_, name);
  const OutputRoute route{.waiting = staged, .staged = path + ".staged", .visible = path};
  place->make_folder(folder_of(path));
  if (place->bring_over(route)) place->show(route);
  place->sync(folder_of(path));
  local_disk().remove(staged);
}

std::int64_t ArchiveFolder::expire(Timestamp time) const {
  const auto place = output_place(path_, local_disk());
  std::set<std::string> days;
  std::int64_t bytes = 0;
  for (const ArchiveFile& file : files()) {
    const std::string day = folder_of(file.path);
    if (last_name_in(day) >= day_of(time)) continue;
    // First, so that no replay takes what is left for the whole.
    if (days.empty()) place->replace(path_ + kExpiredMark, "");
    days.insert(day);
    place->remove(file.path);
    bytes += file.size;
  }
  if (is_object_path(path_)) return bytes;
  for (const std::string& day : days) place->remove(day);
  return bytes;
}

}  // namespace millrace
