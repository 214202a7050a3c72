#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "state/zeroed_array.h"

namespace millrace {

/// Answers most "is this key on disk?" questions from memory: a split-block Bloom filter that
/// grows by adding layers.
class KeyFilter {
 public:
  /// Makes room for `count` more keys, within `most_bytes` in all. Past that it only says "maybe"
  /// more often.
  void reserve(std::size_t count, std::size_t most_bytes);
  void add(std::uint64_t hash);

  void prefetch(std::uint64_t hash) const;
  bool may_contain(std::uint64_t hash) const;

  std::size_t memory() const { return memory_; }

 private:
  using Block = std::array<std::uint32_t, 8>;

  std::vector<ZeroedArray<Block>> layers_;
  std::size_t room_ = 0;
  std::size_t memory_ = 0;
};

}  // namespace millrace
