// A table's journal holds what differs from the disk tier. A record is the key, then the entry or,
// if it was erased, nothing; each has its length before it.

#include <utility>

#include "state/cold_table.h"
#include "state/state_store.h"
#include "state/state_table.h"

namespace millrace {

void StateTable::journal(Slot slot) {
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

JournalUpdate StateTable::checkpoint() {
  const std::int64_t records = journal_records_ + std::ssize(unjournaled_);
  if (records > std::int64_t{3} * unsaved_ + home_.store->limits.stride) restart_journal();
  // Generously, since pages that stay untouched cost nothing, and growing would copy it all.
  const std::size_t usual_record = 2 * reported_memory_ / std::max<Slot>(index_.size(), 1);
  update_.records.reserve(update_.records.size() + usual_record * unjournaled_.size());
  const auto changed = std::ssize(unjournaled_);
  for (const Slot slot : std::exchange(unjournaled_, {})) journal(slot);
  journal_bytes_ += std::ssize(update_.records);
  const std::int64_t lookups = std::max(std::exchange(lookups_, 0), changed) + 1;
  update_.recurring_bytes = std::ssize(update_.records) * (100 - 100 * changed / lookups) / 100;
  return std::exchange(update_, {});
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
