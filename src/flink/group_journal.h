#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "state/state_table.h"

namespace millrace::flink {

/// Takes journal records.
using RecordSink = std::function<void(std::string_view records)>;

/// A table's journal in a scratch file, sorted by key group, since Flink takes all of a group's
/// state at once, at every checkpoint. It comes on top of the disk tier, as any journal does.
class GroupJournal {
 public:
  GroupJournal(StateTable& table, std::string path) : table_(&table), path_(std::move(path)) {}

  /// Adds what has changed in the table.
  void catch_up();
  /// Gives the records that rebuild the group in an empty table.
  void export_group(int group, const RecordSink& take) const;
  const std::string& table_name() const { return table_->home().name; }

 private:
  struct Extent {
    std::int64_t offset;
    std::int64_t size;
  };

  StateTable* table_;
  std::string path_;
  std::int64_t size_ = 0;
  std::array<std::vector<Extent>, kKeyGroups> extents_;
};

/// Gives the entries that the disk tier holds for `home` as journal records, a few at a time.
void export_cold_entries(const TableHome& home, const RecordSink& take);

}  // namespace millrace::flink
