#include <atomic>
#include <filesystem>
#include <mutex>
#include <vector>

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include "base/text.h"
#include "base/units.h"
#include "host/disk.h"
#include "millrace/errors.h"
#include "state/rocksdb_module.h"

namespace millrace {
namespace {

void check(const rocksdb::Status& status, const std::string& folder) {
  if (status.ok()) return;
  throw JobError(
      message("the state in {} {}: {}.{}", folder, status.IsCorruption() ? "is damaged" : "failed",
              status.ToString(),
              status.IsNoSpace() ? " Free some space, then run the same command to resume." : ""));
}

rocksdb::Options tuned_options(std::int64_t memory, int shards) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(7));
  // In small pieces inside the cache, so that indexes and filters cannot outgrow the budget.
  table.cache_index_and_filter_blocks = true;
  table.partition_filters = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kNoCompression;
  options.info_log_level = rocksdb::ERROR_LEVEL;
  options.keep_log_file_num = 1;
  options.max_open_files = 512;
  // Our own filters spare most reads, so many runs cost less than merging them would.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 32 * shards;
  options.level0_slowdown_writes_trigger = options.level0_stop_writes_trigger = 256 * shards;
  // However few runs there are, erased state leaves the disk within the hour.
  options.periodic_compaction_seconds = 3600;
  return options;
}

class RocksDbStore final : public ColdStore {
 public:
  RocksDbStore(std::string folder, std::int64_t memory, int shards)
      : folder_(std::move(folder)), memory_(memory), shards_(shards) {}

  ~RocksDbStore() override {
    if (!is_open_) return;
    db_.reset();
    std::error_code left_for_the_next_run;
    std::filesystem::remove_all(folder_, left_for_the_next_run);
  }

  std::unique_ptr<Run> begin_run() override {
    open({});
    return std::make_unique<SstRun>(*this);
  }

  void get(std::span<const std::string> keys,
           const std::function<void(std::size_t, std::string_view)>& found) override {
    const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
    std::vector<rocksdb::PinnableSlice> values(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    db_->MultiGet({}, db_->DefaultColumnFamily(), keys.size(), slices.data(), values.data(),
                  statuses.data());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      check(statuses[i], folder_);
      found(i, values[i].ToStringView());
    }
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    if (!is_open_) return;
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> cursor(db_->NewIterator(options));
    cursor->Seek(first);
    while (cursor->Valid() && visit(cursor->key().ToStringView(), cursor->value().ToStringView())) {
      cursor->Next();
    }
    check(cursor->status(), folder_);
  }

  std::int64_t version() const override { return version_; }

  std::int64_t size_on_disk() const override {
    std::uint64_t bytes = 0;
    if (is_open_) db_->GetIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
    return static_cast<std::int64_t>(bytes);
  }

  void snapshot(const std::string& path) override {
    rocksdb::Checkpoint* checkpoint = nullptr;
    check(rocksdb::Checkpoint::Create(db_.get(), &checkpoint), path);
    check(std::unique_ptr<rocksdb::Checkpoint>(checkpoint)->CreateCheckpoint(path), path);
  }

  void restore(const std::string& path) override { open(path); }

 private:
  class SstRun final : public Run {
   public:
    explicit SstRun(RocksDbStore& store)
        : store_(store),
          path_(message("{}/run-{}.new", store.folder_, store.runs_begun_++)),
          writer_({}, store.options_, nullptr, /*invalidate_page_cache=*/false) {
      check(writer_.Open(path_), store_.folder_);
    }

    void add(std::string_view key, std::optional<std::string_view> value) override {
      check(value ? writer_.Put(key, *value) : writer_.Delete(key), store_.folder_);
    }

    void finish() override {
      check(writer_.Finish(), store_.folder_);
      rocksdb::IngestExternalFileOptions options;
      options.move_files = true;
      check(store_.db_->IngestExternalFile({path_}, options), store_.folder_);
      ++store_.version_;
    }

   private:
    RocksDbStore& store_;
    std::string path_;
    rocksdb::SstFileWriter writer_;
  };

  void open(const std::string& snapshot) {
    const std::scoped_lock lock(opening_);
    if (is_open_) return;
    local_disk().remove(folder_);
    local_disk().make_folder(folder_);
    options_ = tuned_options(memory_, shards_);
    options_.create_if_missing = snapshot.empty();
    if (!snapshot.empty()) link_files_of(snapshot);
    check(rocksdb::DB::Open(options_, folder_, &db_), snapshot.empty() ? folder_ : snapshot);
    is_open_ = true;
  }

  /// Tables never change, so they are shared. RocksDB may write to the few other files.
  void link_files_of(const std::string& snapshot) const {
    using std::filesystem::copy_options;
    for (const std::string& name : local_disk().list(snapshot)) {
      std::filesystem::copy(
          message("{}/{}", snapshot, name), message("{}/{}", folder_, name),
          name.ends_with(".sst") ? copy_options::create_hard_links : copy_options::none);
    }
  }

  std::string folder_;
  std::int64_t memory_;
  int shards_;
  rocksdb::Options options_;
  std::mutex opening_;
  std::unique_ptr<rocksdb::DB> db_;
  std::atomic<bool> is_open_ = false;
  std::atomic<std::int64_t> runs_begun_ = 0;
  std::atomic<std::int64_t> version_ = 0;
};

std::unique_ptr<ColdStore> make_store(std::string folder, std::int64_t memory, int shards) {
  return std::make_unique<RocksDbStore>(std::move(folder), memory, shards);
}

}  // namespace
}  // namespace millrace

extern "C" const millrace::RocksDbModule millrace_connector{.make = millrace::make_store};
