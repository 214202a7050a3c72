#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace millrace {

/// The disk tier: one ordered map of bytes for the whole job, written only in large sorted runs.
/// Safe on any thread. Only a snapshot survives the process.
class ColdStore {
 public:
  class Run {
   public:
    virtual ~Run() = default;
    /// Keys ascend. No value erases the key.
    virtual void add(std::string_view key, std::optional<std::string_view> value) = 0;
    /// Makes the run, which is not empty, part of the store.
    virtual void finish() = 0;
  };

  virtual ~ColdStore() = default;

  virtual std::unique_ptr<Run> begin_run() = 0;
  /// Calls `found` with the index and value of each key that is there.
  virtual void get(std::span<const std::string> keys,
                   const std::function<void(std::size_t, std::string_view)>& found) = 0;
  /// Visits keys from `first` up to `end`, while `visit` returns true.
  virtual void scan(std::string_view first, std::string_view end,
                    const std::function<bool(std::string_view, std::string_view)>& visit) = 0;

  /// Grows with each finished run.
  virtual std::int64_t version() const = 0;
  virtual std::int64_t size_on_disk() const = 0;

  /// Makes a durable copy at a new path. Nothing else may use the store meanwhile.
  virtual void snapshot(const std::string& path) = 0;
  /// Starts from a snapshot, which it leaves as it is. It must be the first call.
  virtual void restore(const std::string& path) = 0;
};

/// Keeps its working files in `folder`, which it does not create until it needs to.
std::unique_ptr<ColdStore> make_rocksdb_store(std::string folder, std::int64_t memory, int shards);

}  // namespace millrace
