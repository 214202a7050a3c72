#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/keys.h"
#include "millrace/bytes.h"
#include "state/key_index.h"
#include "state/timers.h"

namespace millrace {

class ColdTable;
struct StateStore;
class TimerQueue;

enum class Tier : std::uint8_t { memory, disk };

/// Where a table belongs. An operator gets one from its context and hands it to a StateMap.
struct TableHome {
  StateStore* store;
  /// The step's name and the table's. State belongs to this name.
  std::string name;
  KeyGroups groups;
};

/// A piece of what a table adds to a checkpoint.
struct JournalUpdate {
  /// The table's earlier journal is void: the pieces from here on and the disk tier hold
  /// everything.
  bool restarts = false;
  std::string records;
};

/// The untyped part of a StateMap: which keys are in memory, what is unsaved, and what is due.
///
/// One thread uses a table at a time. Slots, keys and references to values stay valid until the
/// operator returns to the engine, which only then moves entries to disk.
class StateTable {
 public:
  StateTable(const StateTable&) = delete;
  StateTable& operator=(const StateTable&) = delete;
  virtual ~StateTable();

  /// The key's slot, present or not. Brings it back from disk if it is there.
  Slot locate(Key key);
  /// One slot for each of `rows`. Much faster than one key at a time once the table is large.
  std::vector<Slot> locate(const Keys& keys, std::span<const RowId> rows);

  bool has(Slot slot) const { return (index_[slot].flags & kPresent) != 0; }
  /// The bytes of the slot's Key.
  std::string_view key(Slot slot) const { return index_[slot].key(); }
  /// Removes the value and its timers.
  void erase(Slot slot);

  Due due(Slot slot) const { return slot < dues_.capacity() ? dues_[slot] : Due{}; }
  /// For a present key. Moving a time later costs nothing.
  void set_due(Slot slot, Due due);
  /// The entry of either tier that is due first, if that is by `limit`. Its time in that domain
  /// becomes kNever.
  std::optional<Slot> pop_due(Domain domain, Timestamp limit);
  /// Nothing is due before this. Never too late, but it can be too early.
  Timestamp next_due(Domain domain) const;

  /// Notes the sizes of edited values while they are still in cache. An operator may call it when
  /// it holds no reference from edit().
  void measure_edits();

  // The rest is for the engine, between calls to the operator.

  const TableHome& home() const { return home_; }
  /// Frees what was erased, and moves idle entries, or the coldest under pressure, to disk.
  void maintain(Timestamp now);
  /// Hands over the changes since the last call, in one piece or more. Returns about how many of
  /// their bytes are for keys that keep coming back, and so will be written again.
  std::int64_t checkpoint(const std::function<void(const JournalUpdate&)>& write);
  /// Applies journal records, skipping those of other shards.
  void replay(std::string_view records);

 protected:
  explicit StateTable(TableHome home);

  void mark_edited(Slot slot, bool may_resize) {
    const std::uint8_t wanted = kPresent | kUnjournaled | kUnsaved | (may_resize ? kUnmeasured : 0);
    if ((index_[slot].flags & wanted) != wanted) add_flags(slot, wanted);
  }
  void for_each_encoded(const std::function<void(Key, ByteReader, Due, Tier)>& visit) const;

  /// New values are default ones.
  virtual void grow_values(Slot count) = 0;
  virtual void shrink_values(Slot count) = 0;
  virtual void encode_value(Slot slot, ByteWriter& out) const = 0;
  virtual void decode_value(Slot slot, ByteReader& in) = 0;
  virtual void reset_value(Slot slot) = 0;
  /// `to` holds a default value, and afterwards `from` does.
  virtual void move_value(Slot from, Slot to) = 0;
  virtual std::size_t value_size() const = 0;
  virtual std::size_t heap_bytes(Slot slot) const = 0;

 private:
  static constexpr std::uint8_t kPresent = 1;
  static constexpr std::uint8_t kUnjournaled = 2;  // changed since the last checkpoint
  static constexpr std::uint8_t kUnsaved = 4;      // differs from the disk tier
  static constexpr std::uint8_t kInJournal = 8;    // so erasing it must be journaled too
  static constexpr std::uint8_t kOnDisk = 16;      // so erasing it must reach the disk tier
  static constexpr std::uint8_t kUnmeasured = 32;  // its heap bytes are not in heap_bytes_
  static constexpr std::uint8_t kMaybeNew = 64;    // replayed, so kOnDisk is only a guess

  Slot find_or_add(const Key& key);
  void add_flags(Slot slot, std::uint8_t flags);
  /// Loads those of the keys that are on disk. They have the slots from `first_slot` on.
  void fetch(std::span<const Key> keys, Slot first_slot);
  void encode_entry(Slot slot, std::string& out) const;
  static Due decode_due(ByteReader& entry);
  void decode_entry(Slot slot, std::string_view encoded);
  void drop_value(Slot slot);
  void store_due(Slot slot, Due due);
  void wake_cold_entries(Domain domain, Timestamp limit);

  void journal(Slot slot);
  void restart_journal();
  void save();
  void evict_coldest();
  void evict_idle();
  void compact(const std::function<bool(Slot)>& evicts);
  void measure();

  TableHome home_;
  KeyIndex index_;
  PagedVector<Due> dues_;
  std::unique_ptr<TimerQueue> timers_;
  std::unique_ptr<ColdTable> cold_;

  Slot value_capacity_ = 0;
  Slot present_ = 0;
  Slot unsaved_ = 0;
  /// Slots that compaction last found absent but could not free.
  Slot tombstones_ = 0;
  std::vector<Slot> unjournaled_;
  std::vector<Slot> unmeasured_;
  std::int64_t heap_bytes_ = 0;
  std::int64_t reported_memory_ = 0;
  std::optional<Timestamp> last_aged_;

  JournalUpdate update_{.restarts = true};
  std::int64_t journal_records_ = 0;
  std::int64_t journal_bytes_ = 0;
  /// Since the last checkpoint.
  std::int64_t lookups_ = 0;
  std::string scratch_;
};

}  // namespace millrace
