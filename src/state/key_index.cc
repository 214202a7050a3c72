#include "state/key_index.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/invariant.h"

namespace millrace {
namespace {

constexpr std::size_t kFewestBuckets = 512;
constexpr std::size_t kLongKeyPage = 32 * 1024;

bool is_crowded(std::size_t keys, std::size_t buckets) { return keys * 10 > buckets * 7; }

}  // namespace

KeyIndex::KeyIndex() : buckets_(kFewestBuckets) {}

bool KeyIndex::contains(Key key) const { return !buckets_[probe(key)].empty(); }

// With no branch, since where a probe ends cannot be predicted.
const KeyIndex::Entry* KeyIndex::guess(std::uint32_t tag) const {
  std::uint32_t found = 0;
  for (std::size_t step = 0, home = home_of(tag); step < kUsualProbes; ++step) {
    const Bucket bucket = buckets_[(home + step) & (buckets_.size() - 1)];
    found = std::max(found, bucket.slot_plus_one * std::uint32_t{bucket.tag == tag});
  }
  return found == 0 ? nullptr : &entries_[found - 1];
}

// A lookup is up to three steps through memory: bucket, entry and long key. Each step is taken for
// rows further ahead than the next one is, and for several at once, so that their waits overlap.
[[gnu::noinline]] void KeyIndex::prefetch(const Keys& keys, std::span<const RowId> rows,
                                          std::size_t i) const {
  // Or GCC would take a function that only prefetches for one that does nothing.
  asm volatile("");
  const auto ahead = [&](std::size_t bursts) {
    const std::size_t first = std::min(rows.size(), i == 0 ? 0 : i + bursts * kBurst);
    return rows.subspan(first, std::min(rows.size(), i + (bursts + 1) * kBurst) - first);
  };
  for (const RowId row : ahead(3)) prefetch(keys[row].hash);
  for (const RowId row : ahead(2)) {
    if (const Entry* likely = guess(keys[row].hash)) __builtin_prefetch(likely);
  }
  for (const RowId row : ahead(1)) {
    if (keys[row].bytes.size() <= sizeof Entry::bytes_) continue;
    if (const Entry* likely = guess(keys[row].hash)) {
      __builtin_prefetch(&likely->key().front());
      __builtin_prefetch(&likely->key().back());
    }
  }
}

Slot KeyIndex::add(std::size_t bucket, const Key& key) {
  const Slot slot = size_++;
  entries_.reserve(size_);
  entries_[slot] = {};
  store(entries_[slot], key.bytes);
  buckets_[bucket] = {static_cast<std::uint32_t>(key.hash), slot + 1};
  if (is_crowded(size_, buckets_.size())) grow();
  return slot;
}

[[gnu::noinline]] void KeyIndex::grow() {
  invariant(size_ < Slot{1} << 31, "a shard holds under two billion keys in memory");
  const auto old = std::exchange(buckets_, ZeroedArray<Bucket>(buckets_.size() * 2));
  for (const Bucket moved : old.elements()) {
    if (!moved.empty()) place(moved);
  }
}

void KeyIndex::store(Entry& entry, std::string_view key) {
  if (key.size() <= entry.bytes_.size()) {
    entry.size_ = key.size();
    std::memcpy(entry.bytes_.data(), key.data(), key.size());
    return;
  }
  if (long_keys_.empty() || long_keys_.back().capacity() - long_keys_.back().size() < key.size()) {
    long_keys_.emplace_back().reserve(std::max(kLongKeyPage, key.size()));
    long_key_bytes_ += long_keys_.back().capacity();
  }
  std::vector<char>& page = long_keys_.back();
  const char* data = page.data() + page.size();
  page.append_range(key);
  const auto size = static_cast<std::uint32_t>(key.size());
  entry.size_ = Entry::kElsewhere;
  std::memcpy(entry.bytes_.data(), static_cast<const void*>(&data), sizeof data);
  std::memcpy(entry.bytes_.data() + sizeof data, &size, sizeof size);
}

void KeyIndex::place(Bucket bucket) {
  std::size_t at = home_of(bucket.tag);
  while (!buckets_[at].empty()) at = (at + 1) & (buckets_.size() - 1);
  buckets_[at] = bucket;
}

std::size_t KeyIndex::memory() const {
  // Buckets that are about to double count already, so that evicting can come first.
  const bool will_grow = is_crowded(size_ + size_ / 32, buckets_.size());
  return buckets_.size() * sizeof(Bucket) * (will_grow ? 2 : 1) +
         entries_.capacity() * sizeof(Entry) + long_key_bytes_;
}

void KeyIndex::retain(const std::vector<Slot>& kept) {
  const auto old_keys = std::exchange(long_keys_, {});
  long_key_bytes_ = 0;
  size_ = kept.size();
  // The keys that left will be replaced, so there is room for as many again.
  buckets_ = ZeroedArray<Bucket>(std::max(kFewestBuckets, std::bit_ceil(kept.size() * 3)));
  for (Slot slot = 0; slot < size_; ++slot) {
    const Entry old = entries_[kept[slot]];
    entries_[slot] = old;
    store(entries_[slot], old.key());
    place({static_cast<std::uint32_t>(Key::of(old.key()).hash), slot + 1});
  }
  entries_.release_from(size_);
}

}  // namespace millrace
