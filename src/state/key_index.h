#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "data/keys.h"
#include "state/paged_vector.h"
#include "state/zeroed_array.h"

namespace millrace {

/// Numbers the keys of a table from zero, in the order they came.
using Slot = std::uint32_t;

/// A flat hash map from key to Slot. It is ours because a large map spends its time waiting for
/// memory, and the maps of the usual libraries cannot prefetch a batch of lookups.
class KeyIndex {
 public:
  static constexpr std::size_t kBurst = 8;

  /// Sixteen bytes a key, with room for what the table notes about it.
  class Entry {
   public:
    std::uint8_t flags = 0;
    std::uint8_t age = 0;

    std::string_view key() const {
      if (size_ != kElsewhere) return {bytes_.data(), size_};
      std::string_view::const_pointer data = nullptr;
      std::uint32_t size = 0;
      std::memcpy(static_cast<void*>(&data), bytes_.data(), sizeof data);
      std::memcpy(&size, bytes_.data() + sizeof data, sizeof size);
      return {data, size};
    }

   private:
    friend class KeyIndex;
    static constexpr std::uint8_t kElsewhere = 255;

    std::uint8_t size_ = 0;
    /// A short key itself; else where it is, and its size.
    std::array<char, 13> bytes_{};
  };

  KeyIndex();

  [[gnu::always_inline]] void prefetch(std::uint64_t hash) const {
    __builtin_prefetch(&buckets_[home_of(hash)]);
    __builtin_prefetch(&buckets_[(home_of(hash) + kUsualProbes - 1) & (buckets_.size() - 1)]);
  }

  /// For a loop that looks up the key of each of `rows`: call it at every kBurst'th `i`.
  void prefetch(const Keys& keys, std::span<const RowId> rows, std::size_t i) const;

  /// The key's slot. A new key gets the slot size().
  Slot find_or_add(const Key& key) {
    const std::size_t at = probe(key);
    return buckets_[at].empty() ? add(at, key) : buckets_[at].slot();
  }

  bool contains(Key key) const;

  Entry& operator[](Slot slot) { return entries_[slot]; }
  const Entry& operator[](Slot slot) const { return entries_[slot]; }
  Slot size() const { return size_; }
  std::size_t memory() const;

  /// Keeps the slots given, which ascend, and numbers them from zero again.
  void retain(const std::vector<Slot>& kept);

 private:
  /// A key is nearly always within this many buckets of its home.
  static constexpr std::size_t kUsualProbes = 4;

  struct Bucket {
    std::uint32_t tag;
    std::uint32_t slot_plus_one;

    bool empty() const { return slot_plus_one == 0; }
    Slot slot() const { return slot_plus_one - 1; }
  };

  // The tag's high bits choose the bucket, so growing reads and writes the buckets in order.
  std::size_t home_of(std::uint32_t tag) const { return (tag * buckets_.size()) >> 32; }
  /// The key's bucket, or the empty one where it belongs.
  std::size_t probe(const Key& key) const {
    const auto tag = static_cast<std::uint32_t>(key.hash);
    for (std::size_t at = home_of(tag);; at = (at + 1) & (buckets_.size() - 1)) {
      const Bucket bucket = buckets_[at];
      if (bucket.empty() || (bucket.tag == tag && entries_[bucket.slot()].key() == key.bytes)) {
        return at;
      }
    }
  }
  /// The entry that the key most likely has, or null.
  const Entry* guess(std::uint32_t tag) const;
  Slot add(std::size_t bucket, const Key& key);
  void grow();
  void store(Entry& entry, std::string_view key);
  void place(Bucket bucket);

  ZeroedArray<Bucket> buckets_;
  PagedVector<Entry> entries_;
  Slot size_ = 0;
  /// Keys too long for an Entry, in the order of their slots.
  std::vector<std::vector<char>> long_keys_;
  std::size_t long_key_bytes_ = 0;
};

}  // namespace millrace
