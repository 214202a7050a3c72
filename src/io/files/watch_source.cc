#include "io/files/watch_source.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "graph/file_watcher.h"
#include "graph/placement.h"
#include "host/clock.h"
#include "host/disk.h"
#include "io/files/bucket.h"
#include "io/files/file_input.h"
#include "io/files/file_rereader.h"
#include "io/files/followed_file.h"
#include "io/files/outage.h"
#include "io/files/schema_growth.h"
#include "io/reruns/input_names.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

/// The pause between two looks at the files, which grows so that looking stays a small cost.
constexpr Duration kShortestPause = 100ms;
constexpr Duration kShortestPauseInBucket = 1s;
constexpr Duration kPausePerFile = 100us;

/// How many removed files are remembered, in case they come back.
constexpr std::size_t kMostRemembered = 1000;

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
    // Objects are not rotated.
    if (is_object_path(path) || !listed_.insert(folder).second) return;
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

using FollowedFiles = std::map<PartitionId, FollowedFile>;

/// What WatchSource::snapshot() wrote.
struct WatchSnapshot {
  explicit WatchSnapshot(std::string_view bytes) {
    ByteReader in = open_snapshot(bytes);
    path = in.text();
    schema = in.text();
    next_partition = in.varint();
    while (!in.done()) {
      const PartitionId partition = in.varint();
      files.emplace(partition, FollowedFile(in));
    }
  }

  std::string path;
  std::string schema;
  PartitionId next_partition = 0;
  FollowedFiles files;
};

class WatchSource final : public Source, public FileRereader, public FileWatcher, public AtPath {
 public:
  WatchSource(std::string path, FileOpener opener, bool assume_new)
      : FileRereader(path, opener.decoding()),
        path_(std::move(path)),
        opener_(std::move(opener)),
        assume_new_(assume_new) {}

  SchemaPtr schema() const override { return opener_.schema(); }
  bool bounded() const override { return false; }
  std::string path() const override { return path_; }

  /// The path, and the files there that it does not follow yet.
  std::vector<Input> inputs() override {
    std::set<FileId> followed;
    for (const auto& [partition, file] : files_) followed.insert(file.status().id);
    std::vector<Input> inputs{{.name = path_, .fingerprint = kWatchedPath}};
    for (const FileStatus& file : find_files(path_)) {
      try {
        if (!followed.contains(file.id)) inputs.push_back(input_of(file, opener_, assume_new_));
      } catch (const Unavailable&) {
        throw;
      } catch (const JobError&) {
        continue;  // It has gone, or reading it will say what is wrong.
      }
    }
    return inputs;
  }

  void open(const SourceContext& context) override {
    opener_.set_chunk_bytes(context.chunk_bytes);
    if (context.snapshot.empty()) return;
    WatchSnapshot before(context.snapshot);
    next_partition_ = before.next_partition;
    files_ = std::move(before.files);
    if (before.path != path_) check_move_from(before.path);
    if (opener_.inferred()) check_schema_growth(path_, before.schema, *schema());
  }

  std::optional<std::string> file_gone_since(std::string_view snapshot) override {
    opener_.set_chunk_bytes(kMiB);
    now_ = system_time();
    WatchSnapshot before(snapshot);
    Look look(path_);
    follow(before.files, look);
    std::set<std::string> names;
    for (const FileStatus& file : look.matches()) names.insert(lasting_name(file.path));
    // By name, so that a file may have been mended or put back.
    for (const auto& [partition, file] : before.files) {
      const bool is_there = names.contains(lasting_name(file.name())) ||
                            names.contains(lasting_name(file.status().path));
      if (file.has_begun() && !is_there) return file.status().path;
    }
    return std::nullopt;
  }

  Backlog poll(Timestamp now) override {
    now_ = now;
    const Duration pause = std::max(is_object_path(path_) ? kShortestPauseInBucket : kShortestPause,
                                    kPausePerFile * std::ssize(files_));
    // A drain takes no notice of newer files, or it might never end.
    const bool wants_look = !winding_down_ || settling_;
    try {
      if (!looked_at_ || (wants_look && std::chrono::abs(now - *looked_at_) >= pause)) look();
    } catch (const Unavailable& error) {
      wait_out(error);
    }
    std::erase_if(waiting_, [&](PartitionId id) { return !files_.at(id).is_ready(now); });

    const std::size_t offered = std::min(waiting_.size(), most_open_files(path_));
    Backlog backlog{.ready = {waiting_.begin(), waiting_.begin() + static_cast<int>(offered)},
                    .gone = std::exchange(gone_, {}),
                    .unopened = settling_ || offered < waiting_.size(),
                    .finished = winding_down_ && !settling_ && waiting_.empty(),
                    .bytes_left = bytes_left_};
    return outage_.applied_to(std::move(backlog), now);
  }

  Chunk read(PartitionId partition) override {
    FollowedFile& file = files_.at(partition);
    if (!file.is_open()) make_room_for(partition);
    const std::int64_t before = file.bytes_left();
    Chunk chunk;
    try {
      chunk = file.read(opener_, now_);
    } catch (const Unavailable& error) {
      file.close();
      wait_out(error);
    }
    bytes_left_ += file.bytes_left() - before;
    settling_ |= file.is_settling(now_);
    return chunk;
  }

  bool wind_down() override {
    // Until it has had one more look, it cannot know that it has read all.
    winding_down_ = settling_ = true;
    return true;
  }

  std::string snapshot() override {
    std::string bytes = start_snapshot();
    ByteWriter out(bytes);
    out.text(path_);
    out.text(describe(*schema()));
    out.varint(next_partition_);
    for (const auto& [partition, file] : files_) {
      out.varint(partition);
      file.write(out);
    }
    return bytes;
  }

 private:
  /// Files that only the old path covers would go on feeding the job, or be read twice later.
  void check_move_from(const std::string& before) const {
    for (const auto& [partition, file] : files_) {
      const std::string& name = file.status().path;
      if (file.is_lost() || !path_covers(before, name) || path_covers(path_, name)) continue;
      throw PipelineError(
          message("this job was watching `{}`, and `{}` leaves out {}, which it follows. Put the "
                  "`path` back, give the new one a job of its own with --state, or start a new run "
                  "with --fresh.",
                  before, path_, name),
          path_);
    }
  }

  /// Only a look that succeeds ends an outage, so even a drain must have one more.
  void wait_out(const Unavailable& error) {
    outage_.begin(error, now_);
    settling_ = true;
  }

  void look() {
    looked_at_ = now_;
    Look look(path_);
    follow(files_, look);
    outage_.end();
    settling_ = false;
    adopt_new_files(look);
    forget_removed_files();
    waiting_.clear();
    bytes_left_ = 0;
    for (auto& [partition, file] : files_) {
      if (winding_down_) file.wind_down();
      if (file.is_ready(now_)) waiting_.push_back(partition);
      settling_ |= file.is_settling(now_);
      bytes_left_ += file.bytes_left();
    }
  }

  /// Finds each followed file again: itself if it is intact, and otherwise a copy of it.
  void follow(FollowedFiles& files, Look& look) {
    std::vector<FollowedFile*> missing;
    for (auto& [partition, file] : files) {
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

  void adopt_new_files(Look& look) {
    std::map<std::string, FollowedFile*, std::less<>> by_name;
    for (auto& [partition, file] : files_) {
      if (!file.is_lost() || guards_its_name(file)) by_name[std::string(file.name())] = &file;
    }
    for (const FileStatus& file : look.matches()) {
      if (!look.claim(file)) continue;
      auto namesake = by_name.find(file.path);
      if (namesake == by_name.end()) namesake = by_name.find(unpacked_name(file.path));
      if (namesake != by_name.end() && !is_new(file, *namesake->second)) continue;
      by_name[file.path] = &files_.emplace(next_partition_++, FollowedFile(file)).first->second;
    }
  }

  /// `file` has the name of `earlier`, or that name packed. If it is too soon to tell, it is not
  /// new yet. If it is a lost file come back, `earlier` goes on in it.
  bool is_new(const FileStatus& file, FollowedFile& earlier) {
    const bool is_packed = file.path != earlier.name();
    if (is_packed && !earlier.is_lost()) return !may_be_copy(file, earlier);
    if (!guards_its_name(earlier)) return true;
    if (file.size == 0) return false;
    if (earlier.is_over() && earlier.continue_in(file, opener_, now_)) return false;
    if (earlier.is_lost() != earlier.is_over() || !has_stood_still(file, kStillness, now_)) {
      settling_ = true;
      return false;
    }
    if (is_packed) return true;
    throw JobError(message(
        "{} has been replaced or edited since this job read it, so reading it again could double "
        "its rows. Put it back as it was or move it away, and give mended records a file with "
        "another name. Or, if all its records are new, as in a new export under an old name, give "
        "the source `assume_new: true`. Or replace everything, with --fresh and "
        "`write_disposition: WRITE_TRUNCATE`.",
        file.path));
  }

  /// A copy is left alone until its original is removed, when follow() goes on in it.
  bool may_be_copy(const FileStatus& packed, FollowedFile& original) {
    const std::optional<bool> is_copy = original.is_copied_in(packed);
    settling_ |= !is_copy && !has_stood_still(packed, kStillness, now_);
    return is_copy.value_or(true);
  }

  bool guards_its_name(const FollowedFile& file) const {
    return !assume_new_ && file.guards_its_name();
  }

  void forget_removed_files() {
    std::size_t remembered = 0;
    std::vector<PartitionId> forgotten;
    for (const auto& [partition, file] : files_ | std::views::reverse) {
      if (file.is_over() && (!guards_its_name(file) || ++remembered > kMostRemembered)) {
        forgotten.push_back(partition);
      }
    }
    for (const PartitionId partition : forgotten) files_.erase(partition);
    gone_.append_range(forgotten);
  }

  /// Files stay open after they are read, so that the end of one that is removed is not missed.
  void make_room_for(PartitionId partition) {
    std::erase_if(open_,
                  [&](PartitionId id) { return !files_.contains(id) || !files_.at(id).is_open(); });
    const auto idle =
        std::ranges::find_if(open_, [&](PartitionId id) { return !files_.at(id).is_ready(now_); });
    if (open_.size() >= most_open_files(path_) && idle != open_.end()) files_.at(*idle).close();
    open_.push_back(partition);
  }

  std::string path_;
  FileOpener opener_;
  bool assume_new_;
  FollowedFiles files_;
  PartitionId next_partition_ = 0;
  /// Oldest first.
  std::vector<PartitionId> waiting_;
  std::vector<PartitionId> open_;
  std::vector<PartitionId> gone_;
  bool settling_ = false;
  bool winding_down_ = false;
  std::int64_t bytes_left_ = 0;
  Outage outage_;
  Timestamp now_;
  std::optional<Timestamp> looked_at_;
};

}  // namespace

std::unique_ptr<Source> make_watch_source(std::string path, FileOpener opener, bool assume_new) {
  return std::make_unique<WatchSource>(std::move(path), std::move(opener), assume_new);
}

}  // namespace millrace
