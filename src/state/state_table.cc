// What operators call. The tiers' upkeep is in state_upkeep.cc, and the journal in
// state_journal.cc.

#include "state/state_table.h"

#include <algorithm>

#include "state/cold_table.h"
#include "state/state_store.h"
#include "state/timer_queue.h"

namespace millrace {

StateTable::StateTable(TableHome home)
    : home_(std::move(home)),
      timers_(std::make_unique<TimerQueue>()),
      cold_(std::make_unique<ColdTable>(home_)) {
  home_.store->tables.push_back(this);
}

StateTable::~StateTable() = default;

Slot StateTable::find_or_add(const Key& key) {
  const Slot slot = index_.find_or_add(key);
  index_[slot].age = 0;
  if (slot >= value_capacity_) {
    value_capacity_ = slot + PagedVector<Due>::kPageSize;
    grow_values(value_capacity_);
  }
  return slot;
}

Slot StateTable::locate(Key key) {
  ++lookups_;
  const Slot first_new = index_.size();
  const Slot slot = find_or_add(key);
  if (slot == first_new && !cold_->empty()) fetch({&key, 1}, first_new);
  return slot;
}

[[gnu::flatten]] std::vector<Slot> StateTable::locate(const Keys& keys,
                                                      std::span<const RowId> rows) {
  lookups_ += std::ssize(rows);
  const Slot first_new = index_.size();
  const bool may_be_cold = !cold_->empty();
  std::vector<Slot> slots(rows.size());
  std::vector<Key> added;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % KeyIndex::kBurst == 0) index_.prefetch(keys, rows, i);
    slots[i] = find_or_add(keys[rows[i]]);
    if (may_be_cold && slots[i] == first_new + added.size()) added.push_back(keys[rows[i]]);
  }
  if (!added.empty()) fetch(added, first_new);
  return slots;
}

[[gnu::noinline]] void StateTable::fetch(std::span<const Key> keys, Slot first_slot) {
  cold_->get(keys, [&](std::size_t i, std::string_view entry) {
    decode_entry(first_slot + i, entry);
    index_[first_slot + i].flags |= kOnDisk;
  });
}

void StateTable::add_flags(Slot slot, std::uint8_t flags) {
  const std::uint8_t added = flags & ~index_[slot].flags;
  index_[slot].flags |= flags;
  if ((added & kPresent) != 0) ++present_;
  if ((added & kUnsaved) != 0) ++unsaved_;
  if ((added & kUnjournaled) != 0) unjournaled_.push_back(slot);
  if ((added & kUnmeasured) != 0) {
    heap_bytes_ -= static_cast<std::int64_t>(heap_bytes(slot));
    unmeasured_.push_back(slot);
  }
}

void StateTable::drop_value(Slot slot) {
  if (!has(slot)) return;
  if ((index_[slot].flags & kUnmeasured) == 0) {
    heap_bytes_ -= static_cast<std::int64_t>(heap_bytes(slot));
  }
  reset_value(slot);
  store_due(slot, {});
  index_[slot].flags &= ~kPresent;
  --present_;
}

void StateTable::erase(Slot slot) {
  if (!has(slot)) return;
  drop_value(slot);
  add_flags(slot, kUnjournaled | kUnsaved);
  if ((index_[slot].flags & kOnDisk) == 0) {
    index_[slot].flags &= ~kUnsaved;
    --unsaved_;
  }
}

// An entry is a byte with a bit for each domain in which it is due, those times, then its value.
void StateTable::encode_entry(Slot slot, std::string& out) const {
  const Due times = due(slot);
  ByteWriter writer(out);
  out.push_back((times.event_time != kNever ? 1 : 0) | (times.processing_time != kNever ? 2 : 0));
  for (const Domain domain : kDomains) {
    if (times[domain] != kNever) writer.fixed(times[domain]);
  }
  encode_value(slot, writer);
}

Due StateTable::decode_due(ByteReader& entry) {
  const auto domains = entry.fixed<std::uint8_t>();
  Due times;
  if ((domains & 1) != 0) times.event_time = entry.fixed<Timestamp>();
  if ((domains & 2) != 0) times.processing_time = entry.fixed<Timestamp>();
  return times;
}

void StateTable::decode_entry(Slot slot, std::string_view encoded) {
  ByteReader in(encoded);
  store_due(slot, decode_due(in));
  decode_value(slot, in);
  if ((index_[slot].flags & kUnmeasured) == 0) {
    heap_bytes_ += static_cast<std::int64_t>(heap_bytes(slot));
  }
  add_flags(slot, kPresent);
}

void StateTable::for_each_encoded(
    const std::function<void(Key, ByteReader, Due, Tier)>& visit) const {
  const auto visit_entry = [&](Key key, std::string_view entry, Tier tier) {
    ByteReader in(entry);
    const Due times = decode_due(in);
    visit(key, in, times, tier);
  };
  for (Slot slot = 0; slot < index_.size(); ++slot) {
    if (!has(slot)) continue;
    std::string entry;
    encode_entry(slot, entry);
    visit_entry(Key::of(key(slot)), entry, Tier::memory);
  }
  cold_->for_each([&](Key stored, std::string_view entry) {
    if (!index_.contains(stored)) visit_entry(stored, entry, Tier::disk);
  });
}

void StateTable::store_due(Slot slot, Due due) {
  const Due before = this->due(slot);
  if (due == before) return;
  dues_.reserve(slot + 1);
  dues_[slot] = due;
  for (const Domain domain : kDomains) {
    if (due[domain] < before[domain]) timers_->push(domain, {due[domain], slot});
  }
}

void StateTable::set_due(Slot slot, Due due) {
  if (due == this->due(slot)) return;
  mark_edited(slot, false);
  store_due(slot, due);
}

Timestamp StateTable::next_due(Domain domain) const {
  return std::min(timers_->earliest(domain), cold_->next_due(domain));
}

std::optional<Slot> StateTable::pop_due(Domain domain, Timestamp limit) {
  limit = std::min(limit, kNever - Duration{1});
  while (next_due(domain) <= limit) {
    if (cold_->next_due(domain) < timers_->earliest(domain)) {
      wake_cold_entries(domain, limit);
      continue;
    }
    const auto [time, slot] = timers_->pop(domain);
    const Timestamp actual = due(slot)[domain];
    if (actual == time) {
      mark_edited(slot, false);
      dues_[slot][domain] = kNever;
      return slot;
    }
    if (actual != kNever) timers_->push(domain, {actual, slot});
  }
  return std::nullopt;
}

// Most reminders may be stale, and then one pop_due() goes through them all. So they leave nothing
// behind in memory.
void StateTable::wake_cold_entries(Domain domain, Timestamp limit) {
  const auto reminders = cold_->take_due(domain, limit);
  std::vector<Key> reminded;
  reminded.reserve(reminders.size());
  for (const auto& [time, key] : reminders) reminded.push_back(Key::of(key));
  Keys keys;
  Rows rows;
  cold_->get(reminded, [&](std::size_t i, std::string_view entry) {
    ByteReader in(entry);
    if (decode_due(in)[domain] != reminders[i].first) return;
    rows.push_back(keys.size());
    keys.push_back(reminded[i]);
  });
  // Their reminders leave the disk, so until they are saved again the journal keeps their timers.
  for (const Slot slot : locate(keys, rows)) {
    if (has(slot)) add_flags(slot, kUnsaved | kUnjournaled);
  }
  if (cold_->unsaved_reminders() > std::size_t{4} * home_.store->limits.stride) {
    cold_->save_reminders();
  }
}

}  // namespace millrace
