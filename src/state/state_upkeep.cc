// Keeping a table within its memory: freeing what was erased, and moving entries to disk.

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "state/cold_table.h"
#include "state/state_store.h"
#include "state/state_table.h"
#include "state/timer_queue.h"

namespace millrace {
namespace {

/// An entry ages three times in the idle period, and on each eviction that it survives.
constexpr std::uint8_t kIdleAge = 4;
constexpr std::size_t kReminderBytes = 96;
/// Replaying a record takes about as long as reading this many more bytes.
constexpr std::int64_t kReplayCost = 40;

/// The key's first bytes as a number, so that sorting seldom has to look at the key.
std::uint64_t sort_prefix(std::string_view key) {
  std::uint64_t prefix = 0;
  std::memcpy(&prefix, key.data(), std::min(key.size(), sizeof prefix));
  return std::byteswap(prefix);
}

/// The slots are of one key group, which is small enough to sort and then save within the cache.
void sort_by_key(const KeyIndex& index, std::vector<Slot>& slots) {
  std::vector<std::pair<std::uint64_t, Slot>> order(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    __builtin_prefetch(&index[slots[std::min(i + 16, slots.size() - 1)]]);
    order[i] = {sort_prefix(index[slots[i]].key().substr(1)), slots[i]};
  }
  boost::sort::pdqsort_branchless(order.begin(), order.end(), [&](auto left, auto right) {
    if (left.first == right.first) [[unlikely]] {
      return index[left.second].key() < index[right.second].key();
    }
    return left.first < right.first;
  });
  std::ranges::copy(order | std::views::values, slots.begin());
}

}  // namespace

void StateTable::maintain(Timestamp now) {
  const StateStore& store = *home_.store;
  const std::uint32_t stride = store.limits.stride;
  cold_->rebuild_filter();
  measure();

  if (!last_aged_) last_aged_ = now;
  const bool is_large = reported_memory_ * std::ssize(store.tables) >= store.entry_memory;
  const bool has_garbage =
      index_.size() - present_ - tombstones_ > present_ + tombstones_ + stride ||
      timers_->size() > std::size_t{4} * index_.size() + stride;
  if (store.memory() > store.limits.memory && is_large && index_.size() > stride / 8) {
    evict_coldest();
  } else if (now - *last_aged_ >= store.limits.idle / (kIdleAge - 1)) {
    last_aged_ = now;
    evict_idle();
  } else if (journal_bytes_ + journal_records_ * kReplayCost > store.limits.journal_bytes) {
    const bool mostly_live = unsaved_ > journal_records_ / 2;
    mostly_live ? save() : restart_journal();
  } else if (has_garbage) {
    compact([](Slot) { return false; });
  }
  measure();
}

void StateTable::measure_edits() {
  for (const Slot slot : unmeasured_) {
    index_[slot].flags &= ~kUnmeasured;
    heap_bytes_ += static_cast<std::int64_t>(heap_bytes(slot));
  }
  unmeasured_.clear();
}

void StateTable::measure() {
  measure_edits();
  const std::size_t arrays =
      index_.memory() + value_capacity_ * value_size() + dues_.capacity() * sizeof(Due) +
      timers_->size() * sizeof(TimerQueue::Reminder) + unjournaled_.capacity() * sizeof(Slot) +
      cold_->unsaved_reminders() * kReminderBytes;
  const std::int64_t memory = heap_bytes_ + static_cast<std::int64_t>(arrays);
  home_.store->entry_memory += memory - std::exchange(reported_memory_, memory);
}

void StateTable::evict_coldest() {
  std::array<Slot, kIdleAge + 1> to_evict{};
  for (Slot slot = 0; slot < index_.size(); ++slot) ++to_evict[index_[slot].age];
  // Every eviction saves all that has changed, so it pays to free most of the table at once.
  Slot wanted = index_.size() - index_.size() / 4;
  for (int age = kIdleAge; age >= 0; --age) {
    to_evict[age] = std::min(to_evict[age], wanted);
    wanted -= to_evict[age];
  }
  save();
  compact([&](Slot slot) {
    std::uint8_t& age = index_[slot].age;
    const bool evicted = to_evict[age] > 0;
    to_evict[age] -= evicted ? 1 : 0;
    age = std::min<std::uint8_t>(age + 1, kIdleAge);
    return evicted;
  });
}

void StateTable::evict_idle() {
  bool any_idle = false;
  for (Slot slot = 0; slot < index_.size(); ++slot) {
    KeyIndex::Entry& entry = index_[slot];
    entry.age = std::min<std::uint8_t>(entry.age + 1, kIdleAge);
    any_idle |= entry.age == kIdleAge && (entry.flags & (kPresent | kUnsaved)) != 0;
  }
  if (!any_idle) return;
  save();
  compact([&](Slot slot) { return index_[slot].age == kIdleAge; });
}

// All of it, so that the journal can start again: a replayed record must never hide a newer entry.
void StateTable::save() {
  std::array<std::vector<Slot>, kKeyGroups> by_group;
  for (Slot slot = 0; slot < index_.size(); ++slot) {
    if ((index_[slot].flags & kUnsaved) != 0) by_group[Key{key(slot)}.group()].push_back(slot);
  }
  ColdTable::Saver saver(*cold_, unsaved_);
  for (std::vector<Slot>& slots : by_group) {
    sort_by_key(index_, slots);
    for (const Slot slot : slots) {
      std::uint8_t& flags = index_[slot].flags;
      if (has(slot)) {
        scratch_.clear();
        encode_entry(slot, scratch_);
        saver.put(Key::of(key(slot)), scratch_, due(slot),
                  (flags & (kOnDisk | kMaybeNew)) != kOnDisk);
      } else {
        saver.erase(Key::of(key(slot)));
      }
      flags = (flags & ~(kUnsaved | kOnDisk | kMaybeNew)) | (has(slot) ? kOnDisk : 0);
    }
  }
  saver.finish();
  unsaved_ = tombstones_ = 0;
  restart_journal();
}

void StateTable::compact(const std::function<bool(Slot)>& evicts) {
  std::vector<Slot> kept;
  unjournaled_.clear();
  *timers_ = {};
  for (Slot slot = 0; slot < index_.size(); ++slot) {
    if (evicts(slot)) drop_value(slot);
    const std::uint8_t flags = index_[slot].flags;
    if ((flags & (kPresent | kUnsaved)) == 0) {
      if ((flags & kUnjournaled) != 0) journal(slot);
      continue;
    }
    const auto renumbered = static_cast<Slot>(kept.size());
    kept.push_back(slot);
    if ((flags & kUnjournaled) != 0) unjournaled_.push_back(renumbered);
    if (renumbered != slot) move_value(slot, renumbered);
    if (slot < dues_.capacity()) store_due(renumbered, std::exchange(dues_[slot], {}));
  }
  index_.retain(kept);
  value_capacity_ = index_.size();
  shrink_values(value_capacity_);
  dues_.release_from(std::min<std::size_t>(dues_.capacity(), value_capacity_));
  tombstones_ = index_.size() - present_;
}

}  // namespace millrace
