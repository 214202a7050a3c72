// A table's journal holds what differs from the disk tier. A record is the key, then the entry or,
// if it was erased, nothing; each has its length before it.

#include <utility>

#include "state/cold_table.h"
#include "state/state_store.h"
#include "state/state_table.h"

namespace millrace {

[[gnu::flatten]] void StateTable::journal(Slot slot) {
  std::uint8_t& flags = index_[slot].flags;
  const bool worth_a_record = (flags & (kPresent | kInJournal | kOnDisk)) != 0;
  flags &= ~(kUnjournaled | kInJournal);
  if (!worth_a_record) return;
  scratch_.clear();
  if (has(slot)) {
    encode_entry(slot, scratch_);
    flags |= kInJournal;
  }
  ByteWriter out(update_.records);
  out.text(key(slot));
  out.text(scratch_);
  ++journal_records_;
}

void StateTable::restart_journal() {
  update_ = {.restarts = true};
  journal_records_ = journal_bytes_ = 0;
  unjournaled_.clear();
  for (Slot slot = 0; slot < index_.size(); ++slot) {
    std::uint8_t& flags = index_[slot].flags;
    flags &= ~(kUnjournaled | kInJournal);
    if ((flags & kUnsaved) != 0) add_flags(slot, kUnjournaled);
  }
}

std::int64_t StateTable::checkpoint(const std::function<void(const JournalUpdate&)>& write) {
  constexpr std::int64_t kUsualRecord = 128;
  const std::int64_t stride = home_.store->limits.stride;
  const std::int64_t records = journal_records_ + std::ssize(unjournaled_);
  if (records > std::int64_t{3} * unsaved_ + stride) restart_journal();
  const std::int64_t earlier_bytes = journal_bytes_;
  const auto hand_over = [&] {
    write(update_);
    journal_bytes_ += std::ssize(update_.records);
    update_.restarts = false;
    update_.records.clear();
  };
  const std::vector<Slot> changed = std::exchange(unjournaled_, {});
  for (const Slot slot : changed) {
    journal(slot);
    // Small enough to be written from the cache, and never a second copy of the state.
    if (std::ssize(update_.records) >= kUsualRecord * stride) hand_over();
  }
  hand_over();
  update_.records.shrink_to_fit();

  const std::int64_t lookups = std::max(std::exchange(lookups_, 0), std::ssize(changed)) + 1;
  return (journal_bytes_ - earlier_bytes) * (100 - 100 * std::ssize(changed) / lookups) / 100;
}

// The table's first checkpoint restarts the journal with all of these, under this run's shards.
void StateTable::replay(std::string_view records) {
  constexpr std::size_t kPrefetched = 64;
  const std::uint8_t on_disk = cold_->empty() ? 0 : kOnDisk;
  std::vector<std::pair<Key, std::string_view>> next;
  for (ByteReader in(records); !in.done(); next.clear()) {
    while (!in.done() && next.size() < kPrefetched) {
      const Key key = Key::of(in.text());
      const std::string_view entry = in.text();
      if (!home_.groups.contains(key.group())) continue;
      index_.prefetch(key.hash);
      next.emplace_back(key, entry);
    }
    for (const auto& [key, entry] : next) {
      const Slot slot = find_or_add(key);
      drop_value(slot);
      add_flags(slot, kPresent | kUnjournaled | kUnsaved | kMaybeNew | on_disk);
      if (entry.empty()) {
        erase(slot);
      } else {
        decode_entry(slot, entry);
      }
    }
  }
}

}  // namespace millrace
