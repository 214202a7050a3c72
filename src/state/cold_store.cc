#include "state/cold_store.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "host/connector.h"
#include "state/rocksdb_module.h"

namespace millrace {
namespace {

/// Answers as an empty store until it is first given something to keep.
class StoreOnDemand final : public ColdStore {
 public:
  explicit StoreOnDemand(std::function<std::unique_ptr<ColdStore>()> make)
      : make_(std::move(make)) {}

  std::unique_ptr<Run> begin_run() override { return store().begin_run(); }

  void get(std::span<const std::string> keys,
           const std::function<void(std::size_t, std::string_view)>& found) override {
    if (is_made_) store_->get(keys, found);
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    if (is_made_) store_->scan(first, end, visit);
  }

  std::int64_t version() const override { return is_made_ ? store_->version() : 0; }
  std::int64_t size_on_disk() const override { return is_made_ ? store_->size_on_disk() : 0; }
  void snapshot(const std::string& path) override { store().snapshot(path); }
  void restore(const std::string& path) override { store().restore(path); }

 private:
  ColdStore& store() {
    const std::scoped_lock lock(making_);
    if (!store_) store_ = make_();
    is_made_ = true;
    return *store_;
  }

  std::function<std::unique_ptr<ColdStore>()> make_;
  std::mutex making_;
  std::unique_ptr<ColdStore> store_;
  std::atomic<bool> is_made_ = false;
};

}  // namespace

std::unique_ptr<ColdStore> make_rocksdb_store(std::string folder, std::int64_t memory, int shards) {
  return std::make_unique<StoreOnDemand>([folder = std::move(folder), memory, shards] {
    return load_connector<RocksDbModule>(RocksDbModule::kName).make(folder, memory, shards);
  });
}

}  // namespace millrace
