#include "io/files/watch_source.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "host/disk.h"
#include "io/files/followed_file.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// The pause between two looks at the files, which grows so that looking stays a small cost.
constexpr Duration kShortestPause = 100ms;
constexpr Duration kPausePerFile = 100us;

/// Rotation keeps this much of a path: app.log becomes app.log.1, app.log.1.gz or app-0320.log.
std::string stem_of(const std::string& path) {
  return path.substr(0, path.find('.', path.rfind('/') + 2));
}

/// The files that one look found, each of which one followed file may claim.
class Look {
 public:
  explicit Look(const std::string& path) : matches_(find_files(path)) {
    for (const FileStatus& file : matches_) by_id_.emplace(file.id, file);
  }

  const std::vector<FileStatus>& matches() const { return matches_; }
  bool claim(const FileStatus& file) { return claimed_.insert(file.id).second; }

  /// The same file, by any name in its folder or under the watched path.
  std::optional<FileStatus> find(const FileStatus& before) {
    if (!by_id_.contains(before.id)) {
      std::optional<FileStatus> unmoved = status_of(before.path);
      if (unmoved && unmoved->id == before.id) return unmoved;
      list_folder_of(before.path);
    }
    const auto found = by_id_.find(before.id);
    return found == by_id_.end() ? std::nullopt : std::optional(found->second);
  }

  /// The unclaimed files that may be copies of it.
  std::vector<FileStatus> relatives(const FileStatus& before) {
    list_folder_of(before.path);
    const std::string stem = stem_of(before.path);
    std::vector<FileStatus> files;
    for (auto at = by_path_.lower_bound(stem); at != by_path_.end() && at->first.starts_with(stem);
         ++at) {
      if (!claimed_.contains(at->second.id)) files.push_back(at->second);
    }
    return files;
  }

 private:
  void list_folder_of(const std::string& path) {
    const std::string folder = folder_of(path);
    if (!listed_.insert(folder).second) return;
    for (const std::string& name : local_disk().list(folder)) {
      const auto file = status_of(std::filesystem::path(path).replace_filename(name));
      if (!file || file->is_pipe) continue;
      by_id_.emplace(file->id, *file);
      by_path_.emplace(file->path, *file);
    }
  }

  std::vector<FileStatus> matches_;
  std::map<FileId, FileStatus> by_id_;
  std::map<std::string, FileStatus> by_path_;
  std::set<std::string> listed_;
  std::set<FileId> claimed_;
};

class WatchSource final : public Source {
 public:
  WatchSource(std::string path, FileOpener opener)
      : path_(std::move(path)), opener_(std::move(opener)) {}

  SchemaPtr schema() const override { return opener_.schema(); }
  bool bounded() const override { return false; }

  void open(const SourceContext& context) override {
    opener_.set_chunk_bytes(context.chunk_bytes);
    ByteReader in = open_snapshot(context.snapshot);
    if (in.done()) return;
    if (const std::string_view before = in.text();
        opener_.inferred() && before != describe(*schema())) {
      throw PipelineError(
          message("the files at `{}` now suggest another schema than this job began "
                  "with. Declare `schema`, which was: {}",
                  path_, before));
    }
    next_partition_ = in.varint();
    while (!in.done()) {
      const PartitionId partition = in.varint();
      files_.emplace(partition, FollowedFile(in));
    }
  }

  Backlog poll(Timestamp now) override {
    now_ = now;
    const Duration pause = std::max(kShortestPause, kPausePerFile * std::ssize(files_));
    if (!looked_at_ || std::chrono::abs(now - *looked_at_) >= pause) look();
    std::erase_if(waiting_, [&](PartitionId id) { return !files_.at(id).is_ready(now); });

    const std::size_t offered = std::min(waiting_.size(), kMostOpenFiles);
    return {.ready = {waiting_.begin(), waiting_.begin() + static_cast<int>(offered)},
            .unopened = settling_ || offered < waiting_.size(),
            .bytes_left = bytes_left_};
  }

  Chunk read(PartitionId partition) override {
    FollowedFile& file = files_.at(partition);
    if (!file.is_open()) make_room_for(partition);
    const std::int64_t before = file.bytes_left();
    Chunk chunk = file.read(opener_, now_);
    bytes_left_ += file.bytes_left() - before;
    return chunk;
  }

  std::string snapshot() override {
    std::string bytes = start_snapshot();
    ByteWriter out(bytes);
    out.text(describe(*schema()));
    out.varint(next_partition_);
    for (const auto& [partition, file] : files_) {
      if (file.is_over()) continue;
      out.varint(partition);
      file.write(out);
    }
    return bytes;
  }

 private:
  void look() {
    looked_at_ = now_;
    Look look(path_);
    follow(look);
    for (const FileStatus& file : look.matches()) {
      if (look.claim(file)) files_.emplace(next_partition_++, FollowedFile(file));
    }
    std::erase_if(files_, [](const auto& entry) { return entry.second.is_over(); });
    waiting_.clear();
    settling_ = false;
    bytes_left_ = 0;
    for (auto& [partition, file] : files_) {
      if (file.is_ready(now_)) waiting_.push_back(partition);
      settling_ |= file.is_settling(now_);
      bytes_left_ += file.bytes_left();
    }
  }

  /// Finds each followed file again: itself if it is intact, and otherwise a copy of it.
  void follow(Look& look) {
    std::vector<FollowedFile*> missing;
    for (auto& [partition, file] : files_) {
      if (file.is_lost()) continue;
      const std::optional<FileStatus> same = look.find(file.status());
      if (!same || !file.continue_in(*same, opener_, now_) || !look.claim(*same)) {
        missing.push_back(&file);
      }
    }
    for (FollowedFile* file : missing) {
      const auto continues_in = [&](const FileStatus& copy) {
        return file->continue_in(copy, opener_, now_) && look.claim(copy);
      };
      if (!file->has_begun() ||
          !std::ranges::any_of(look.relatives(file->status()), continues_in)) {
        file->lose();
      }
    }
  }

  /// Files stay open after they are read, so that the end of one that is removed is not missed.
  void make_room_for(PartitionId partition) {
    std::erase_if(open_,
                  [&](PartitionId id) { return !files_.contains(id) || !files_.at(id).is_open(); });
    const auto idle =
        std::ranges::find_if(open_, [&](PartitionId id) { return !files_.at(id).is_ready(now_); });
    if (open_.size() >= kMostOpenFiles && idle != open_.end()) files_.at(*idle).close();
    open_.push_back(partition);
  }

  std::string path_;
  FileOpener opener_;
  std::map<PartitionId, FollowedFile> files_;
  PartitionId next_partition_ = 0;
  /// Oldest first.
  std::vector<PartitionId> waiting_;
  std::vector<PartitionId> open_;
  bool settling_ = false;
  std::int64_t bytes_left_ = 0;
  Timestamp now_;
  std::optional<Timestamp> looked_at_;
};

}  // namespace

std::unique_ptr<Source> make_watch_source(std::string path, FileOpener opener) {
  return std::make_unique<WatchSource>(std::move(path), std::move(opener));
}

}  // namespace millrace
