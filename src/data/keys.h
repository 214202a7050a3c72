#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "data/batch.h"

namespace millrace {

/// State is kept, and moved between shards, by key group. The number never changes.
inline constexpr int kKeyGroups = 256;

/// The key groups from `first` up to, but not including, `last`.
struct KeyGroups {
  int first = 0;
  int last = kKeyGroups;

  static constexpr int shard_of(int group, int shards) { return group * shards / kKeyGroups; }
  static constexpr KeyGroups of_shard(int shard, int shards) {
    const auto first_of = [shards](int n) { return (n * kKeyGroups + shards - 1) / shards; };
    return {first_of(shard), first_of(shard + 1)};
  }

  bool contains(int group) const { return group >= first && group < last; }
};

/// A byte for the key group, then the key's columns as a RowEncoder writes them. An operator may
/// append more, such as a window, to name one piece of that key's state.
struct Key {
  std::string_view bytes;
  std::uint64_t hash = 0;

  static Key of(std::string_view bytes) { return {bytes, hash_bytes(bytes.substr(1))}; }

  int group() const { return static_cast<std::uint8_t>(bytes[0]); }
  /// What follows the group.
  std::string_view values() const { return bytes.substr(1); }
};

/// The key of each row of a batch, encoded and hashed once.
class Keys {
 public:
  Keys() = default;
  /// Keys the selected rows by the columns given.
  Keys(const Batch& batch, const std::vector<int>& key_columns);

  /// Adds the next row's key.
  void push_back(Key key);

  Key operator[](RowId row) const {
    return {{bytes_.data() + bounds_[row], bytes_.data() + bounds_[row + 1]}, hashes_[row]};
  }
  std::size_t size() const { return hashes_.size(); }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> bounds_{0};
  std::vector<std::uint64_t> hashes_;
};

/// The batch, ready for a keyed operator.
Batch keyed_by(Batch batch, const std::vector<int>& key_columns);

}  // namespace millrace
