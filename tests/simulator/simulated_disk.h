#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "host/disk.h"
#include "tests/simulator/dice.h"

namespace millrace::simulator {

/// A disk in memory that keeps no more of its promises than Disk makes.
class SimulatedDisk final : public Disk {
 public:
  explicit SimulatedDisk(Dice& dice) : dice_(dice) {}

  /// After this many more changes, every change fails. Nothing means never.
  void fail_after(std::optional<std::int64_t> changes) { changes_left_ = changes; }
  bool has_failed() const { return changes_left_ < 0 && changes_left_.has_value(); }
  /// Each unsynced name is kept or lost by chance, and each file loses some unsynced bytes.
  void lose_power();
  /// From now on, syncing this path does nothing.
  void ignore_syncs_of(std::string path) { never_synced_ = std::move(path); }

  std::shared_ptr<arrow::io::OutputStream> create(const std::string& path) override;
  std::shared_ptr<arrow::io::OutputStream> append(const std::string& path) override;
  std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) override;
  void sync(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void make_folder(const std::string& path) override;
  bool exists(const std::string& path) override { return names_.contains(path); }
  std::vector<std::string> list(const std::string& folder) override;

 private:
  class Writer;
  struct File {
    std::string bytes;
    std::size_t synced = 0;
  };
  /// A folder has no File.
  using Names = std::map<std::string, std::shared_ptr<File>>;

  bool may_change() { return !changes_left_ || --*changes_left_ >= 0; }
  void change(const std::string& path);
  const std::shared_ptr<File>& find(const std::string& path) const;

  Dice& dice_;
  Names names_;
  Names durable_names_;
  std::optional<std::int64_t> changes_left_;
  std::string never_synced_;
};

}  // namespace millrace::simulator
