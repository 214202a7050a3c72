#include "tests/simulator/memory_cold_store.h"

#include <map>

#include <arrow/io/interfaces.h>

#include "base/invariant.h"
#include "host/status.h"
#include "millrace/bytes.h"

namespace millrace::simulator {
namespace {

class MemoryColdStore final : public ColdStore {
 public:
  explicit MemoryColdStore(Disk& disk) : disk_(disk) {}

  std::unique_ptr<Run> begin_run() override { return std::make_unique<SortedRun>(*this); }

  void get(std::span<const std::string> keys,
           const std::function<void(std::size_t, std::string_view)>& found) override {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const auto entry = entries_.find(keys[i]); entry != entries_.end()) {
        found(i, entry->second);
      }
    }
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    auto entry = entries_.lower_bound(first);
    while (entry != entries_.end() && entry->first < end && visit(entry->first, entry->second)) {
      ++entry;
    }
  }

  std::int64_t version() const override { return version_; }
  std::int64_t size_on_disk() const override { return std::ssize(entries_); }

  void snapshot(const std::string& path) override {
    std::string bytes;
    ByteWriter out(bytes);
    for (const auto& [key, value] : entries_) {
      out.text(key);
      out.text(value);
    }
    invariant(!disk_.exists(path), "a snapshot goes to a new path");
    disk_.make_folder(folder_of(path));
    must(disk_.create(path)->Write(bytes));
    disk_.sync(path);
  }

  void restore(const std::string& path) override {
    const std::string bytes = disk_.read(path);
    for (ByteReader in(bytes); !in.done();) {
      std::string& value = entries_[std::string(in.text())];
      value = in.text();
    }
  }

 private:
  class SortedRun final : public Run {
   public:
    explicit SortedRun(MemoryColdStore& store) : store_(store) {}

    void add(std::string_view key, std::optional<std::string_view> value) override {
      invariant(changes_.empty() || changes_.back().first < key, "a run's keys ascend");
      changes_.emplace_back(key, value);
    }

    void finish() override {
      invariant(!changes_.empty(), "a run is not empty");
      for (auto& [key, value] : changes_) {
        if (value) {
          store_.entries_[key] = *std::move(value);
        } else {
          store_.entries_.erase(key);
        }
      }
      ++store_.version_;
    }

   private:
    MemoryColdStore& store_;
    std::vector<std::pair<std::string, std::optional<std::string>>> changes_;
  };

  Disk& disk_;
  std::map<std::string, std::string, std::less<>> entries_;
  std::int64_t version_ = 0;
};

}  // namespace

std::unique_ptr<ColdStore> make_memory_cold_store(Disk& disk) {
  return std::make_unique<MemoryColdStore>(disk);
}

}  // namespace millrace::simulator
