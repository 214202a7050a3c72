#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "state/key_filter.h"
#include "state/state_store.h"
#include "state/state_table.h"

namespace millrace {

/// One shard's part of one table on the disk tier: its entries, an index of when they are due, and
/// a filter that keeps most lookups off the disk.
class ColdTable {
 public:
  /// Takes entries in the order of their keys.
  class Saver {
   public:
    Saver(ColdTable& table, std::size_t count);
    /// `is_new` if the key is not on disk yet.
    void put(Key key, std::string_view entry, Due due, bool is_new);
    void erase(Key key);
    void finish();

   private:
    void add(Key key, std::optional<std::string_view> entry);

    ColdTable& table_;
    std::unique_ptr<ColdStore::Run> run_;
    std::string key_;
    /// Filling the filter in batches lets its cache misses overlap.
    std::vector<std::uint64_t> hashes_;
  };

  explicit ColdTable(const TableHome& home);

  /// Nothing of this shard's is on disk, nor has been.
  bool empty() const { return empty_; }
  /// Calls `found` with the index and entry of each key that is on disk.
  void get(std::span<const Key> keys,
           const std::function<void(std::size_t, std::string_view)>& found) const;
  void for_each(const std::function<void(Key, std::string_view)>& visit) const;

  /// No entry on disk is due before this.
  Timestamp next_due(Domain domain) const { return next_due_[std::to_underlying(domain)]; }
  /// Takes some of the earliest reminders up to `limit` out of the index. They may be stale.
  std::vector<std::pair<Timestamp, std::string>> take_due(Domain domain, Timestamp limit);
  /// Changes to the index that wait for the next save.
  std::size_t unsaved_reminders() const { return reminders_.size(); }
  void save_reminders();

  /// Does a little towards a filter that covers every key, if it does not.
  void rebuild_filter();

 private:
  std::string entries_from(int group) const;
  std::string reminder_key(Domain domain, Timestamp time, std::string_view key) const;
  void make_room_in_filter(std::size_t count);
  void add_to_filter(std::span<const std::uint64_t> hashes);
  void restart_filter();

  StateStore& store_;
  KeyGroups groups_;
  std::string prefix_;
  bool empty_ = true;

  std::array<Timestamp, kDomains.size()> next_due_{kNever, kNever};
  /// The index has no live reminder before these keys.
  std::array<std::string, kDomains.size()> due_cursors_;
  /// Each is a key of the index, and whether to add or erase it. The later of two wins.
  std::vector<std::pair<std::string, bool>> reminders_;

  KeyFilter filter_;
  /// Where the scan that fills the filter goes on. Until it ends, the filter says nothing.
  std::optional<std::string> unfiltered_from_;
  std::int64_t filtered_keys_ = 0;
  std::int64_t erased_keys_ = 0;
};

}  // namespace millrace
