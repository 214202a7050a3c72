#include "state/cold_table.h"

#include <algorithm>
#include <bit>

namespace millrace {
namespace {

// After the table's prefix, a byte says what a key on disk is: 0 an entry, 1 and 2 a reminder.
constexpr char kEntry = 0;
constexpr std::size_t kPrefixSize = 8;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::size_t kPrefetchDistance = 16;

/// Bytes that sort as times do.
std::uint64_t sortable(Timestamp time) {
  return std::byteswap(static_cast<std::uint64_t>(time.time_since_epoch().count()) ^ kSignBit);
}

Timestamp from_sortable(std::uint64_t bytes) {
  return Timestamp(Duration(static_cast<std::int64_t>(std::byteswap(bytes) ^ kSignBit)));
}

Key key_of_entry(std::string_view stored) { return Key::of(stored.substr(kPrefixSize + 1)); }

}  // namespace

ColdTable::ColdTable(const TableHome& home) : store_(*home.store), groups_(home.groups) {
  ByteWriter(prefix_).fixed(hash_bytes(home.name));
  store_.cold->scan(entries_from(groups_.first), entries_from(groups_.last), [&](auto, auto) {
    empty_ = false;
    return false;
  });
  if (!empty_) restart_filter();
  for (const Domain domain : kDomains) {
    const auto index = std::to_underlying(domain);
    due_cursors_[index] = reminder_key(domain, empty_ ? kNever : Timestamp::min(), {});
    next_due_[index] = empty_ ? kNever : Timestamp::min();
  }
}

std::string ColdTable::entries_from(int group) const {
  return group == kKeyGroups ? prefix_ + char{kEntry + 1}
                             : prefix_ + kEntry + static_cast<char>(group);
}

std::string ColdTable::reminder_key(Domain domain, Timestamp time, std::string_view key) const {
  std::string stored = prefix_ + static_cast<char>(1 + std::to_underlying(domain));
  ByteWriter(stored).fixed(sortable(time));
  return stored.append(key);
}

void ColdTable::get(std::span<const Key> keys,
                    const std::function<void(std::size_t, std::string_view)>& found) const {
  std::vector<std::size_t> asked;
  std::vector<std::string> stored;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + kPrefetchDistance < keys.size()) filter_.prefetch(keys[i + kPrefetchDistance].hash);
    if (!unfiltered_from_ && !filter_.may_contain(keys[i].hash)) continue;
    asked.push_back(i);
    stored.push_back((prefix_ + kEntry).append(keys[i].bytes));
  }
  if (stored.empty()) return;
  store_.cold->get(stored, [&](std::size_t i, std::string_view entry) { found(asked[i], entry); });
}

void ColdTable::for_each(const std::function<void(Key, std::string_view)>& visit) const {
  store_.cold->scan(entries_from(groups_.first), entries_from(groups_.last),
                    [&](std::string_view stored, std::string_view entry) {
                      visit(key_of_entry(stored), entry);
                      return true;
                    });
}

std::vector<std::pair<Timestamp, std::string>> ColdTable::take_due(Domain domain, Timestamp limit) {
  const auto index = std::to_underlying(domain);
  const std::string end = reminder_key(domain, kNever, {});
  const std::string first = std::exchange(due_cursors_[index], end);
  next_due_[index] = kNever;
  std::vector<std::pair<Timestamp, std::string>> due;
  store_.cold->scan(first, end, [&](std::string_view stored, auto) {
    ByteReader in(stored.substr(kPrefixSize + 1));
    const Timestamp time = from_sortable(in.fixed<std::uint64_t>());
    if (time > limit || due.size() == store_.limits.stride) {
      due_cursors_[index] = stored;
      next_due_[index] = time;
      return false;
    }
    // The index is ordered by time alone, so it holds every shard's reminders.
    if (groups_.contains(Key{in.rest()}.group())) {
      due.emplace_back(time, in.rest());
      reminders_.emplace_back(stored, false);
    }
    return true;
  });
  return due;
}

void ColdTable::save_reminders() {
  if (reminders_.empty()) return;
  std::ranges::stable_sort(reminders_, {},
                           [](const auto& change) -> auto& { return change.first; });
  const auto run = store_.cold->begin_run();
  for (std::size_t i = 0; i < reminders_.size(); ++i) {
    const auto& [key, added] = reminders_[i];
    if (i + 1 < reminders_.size() && reminders_[i + 1].first == key) continue;
    run->add(key, added ? std::optional<std::string_view>("") : std::nullopt);
  }
  run->finish();
  reminders_ = decltype(reminders_)();
}

void ColdTable::make_room_in_filter(std::size_t count) {
  const auto before = static_cast<std::int64_t>(filter_.memory());
  // Filters get up to half of the budget, and no shard takes more than its share of that.
  const std::int64_t budget = store_.limits.memory / 2;
  const std::int64_t share = budget * (groups_.last - groups_.first) / kKeyGroups;
  const std::int64_t free = std::max<std::int64_t>(0, budget - store_.filter_memory);
  filter_.reserve(count, std::min(share, before + free));
  store_.filter_memory += static_cast<std::int64_t>(filter_.memory()) - before;
}

void ColdTable::add_to_filter(std::span<const std::uint64_t> hashes) {
  for (const std::uint64_t hash : hashes) filter_.add(hash);
  filtered_keys_ += std::ssize(hashes);
}

void ColdTable::restart_filter() {
  store_.filter_memory -= static_cast<std::int64_t>(filter_.memory());
  filter_ = {};
  filtered_keys_ = erased_keys_ = 0;
  unfiltered_from_ = entries_from(groups_.first);
}

void ColdTable::rebuild_filter() {
  if (!unfiltered_from_) return;
  const std::string first = *std::exchange(unfiltered_from_, std::nullopt);
  std::vector<std::uint64_t> hashes;
  store_.cold->scan(first, entries_from(groups_.last), [&](std::string_view stored, auto) {
    if (hashes.size() == std::size_t{16} * store_.limits.stride) {
      unfiltered_from_ = stored;
      return false;
    }
    hashes.push_back(key_of_entry(stored).hash);
    return true;
  });
  make_room_in_filter(hashes.size());
  add_to_filter(hashes);
}

ColdTable::Saver::Saver(ColdTable& table, std::size_t count)
    : table_(table), key_(table.prefix_ + kEntry) {
  table.make_room_in_filter(count);
}

void ColdTable::Saver::add(Key key, std::optional<std::string_view> entry) {
  if (!run_) run_ = table_.store_.cold->begin_run();
  key_.resize(kPrefixSize + 1);
  run_->add(key_.append(key.bytes), entry);
}

void ColdTable::Saver::put(Key key, std::string_view entry, Due due, bool is_new) {
  add(key, entry);
  if (is_new) hashes_.push_back(key.hash);
  if (hashes_.size() == table_.store_.limits.stride) {
    table_.add_to_filter(hashes_);
    hashes_.clear();
  }
  for (const Domain domain : kDomains) {
    if (due[domain] == kNever) continue;
    const auto index = std::to_underlying(domain);
    std::string reminder = table_.reminder_key(domain, due[domain], key.bytes);
    table_.next_due_[index] = std::min(table_.next_due_[index], due[domain]);
    if (reminder < table_.due_cursors_[index]) table_.due_cursors_[index] = reminder;
    table_.reminders_.emplace_back(std::move(reminder), true);
  }
}

void ColdTable::Saver::erase(Key key) {
  add(key, std::nullopt);
  ++table_.erased_keys_;
}

void ColdTable::Saver::finish() {
  if (run_) {
    run_->finish();
    table_.empty_ = false;
  }
  table_.save_reminders();
  table_.add_to_filter(hashes_);
  // A Bloom filter cannot forget, so one that is mostly erased keys is made anew.
  if (table_.erased_keys_ > table_.filtered_keys_ / 2 + table_.store_.limits.stride) {
    table_.restart_filter();
  }
}

}  // namespace millrace
