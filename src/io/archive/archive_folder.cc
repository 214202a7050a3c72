#include "io/archive/archive_folder.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include <arrow/io/interfaces.h>

#include "base/text.h"
#include "data/json_text.h"
#include "host/disk.h"
#include "host/status.h"

namespace millrace {
namespace {

constexpr std::string_view kDayPrefix = "date=";
constexpr std::string_view kExpiredMark = "/_expired";

std::string day_of(Timestamp time) {
  const std::string text = format_timestamp(time);
  return message("{}{}", kDayPrefix, text.substr(0, text.find('T')));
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

std::string ArchiveFolder::name_of(const ArchiveFile& file, Timestamp arrival) {
  constexpr std::size_t kWidth = 15;
  std::string first = std::to_string(file.first);
  first.insert(0, kWidth - std::min(kWidth, first.size()), '0');
  return message("{}/{}-{}-{}.parquet", day_of(arrival), file.run.time_since_epoch().count(), first,
                 file.count);
}

std::vector<std::string> ArchiveFolder::days() const {
  std::vector<std::string> names = local_disk().list(path_);
  std::erase_if(names, [](const std::string& name) { return !name.starts_with(kDayPrefix); });
  return names;
}

std::vector<ArchiveFile> ArchiveFolder::files_of(const std::string& day) const {
  std::vector<ArchiveFile> found;
  for (const std::string& name : local_disk().list(message("{}/{}", path_, day))) {
    if (std::optional<ArchiveFile> file = parse_file_name(name)) {
      file->path = message("{}/{}/{}", path_, day, name);
      found.push_back(*std::move(file));
    }
  }
  return found;
}

std::vector<ArchiveFile> ArchiveFolder::files() const {
  std::vector<ArchiveFile> all;
  for (const std::string& day : days()) all.append_range(files_of(day));
  std::ranges::sort(all);
  return all;
}

std::int64_t ArchiveFolder::size_of(const std::string& day) const {
  std::int64_t bytes = 0;
  for (const ArchiveFile& file : files_of(day)) bytes += must(local_disk().open(file.path)->GetSize());
  return bytes;
}

std::int64_t ArchiveFolder::size() const {
  std::int64_t bytes = 0;
  for (const std::string& day : days()) bytes += size_of(day);
  return bytes;
}

bool ArchiveFolder::has_expired() const {
  return local_disk().exists(message("{}{}", path_, kExpiredMark));
}

void ArchiveFolder::publish(const std::string& staged, const std::string& name) const {
  Disk& disk = local_disk();
  const std::string path = message("{}/{}", path_, name);
  disk.make_folder(folder_of(path));
  if (disk.exists(staged)) disk.rename(staged, path);
  disk.sync(folder_of(path));
}

std::int64_t ArchiveFolder::expire(Timestamp time) const {
  std::int64_t bytes = 0;
  for (const std::string& day : days()) {
    if (day >= day_of(time)) break;
    // First, so that no replay takes what is left for the whole.
    local_disk().replace(message("{}{}", path_, kExpiredMark), "");
    bytes += size_of(day);
    local_disk().remove(message("{}/{}", path_, day));
  }
  return bytes;
}

}  // namespace millrace
