#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <ranges>
#include <string_view>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"
#include "millrace/bytes.h"

namespace millrace::pubsub {

/// The ids of the latest messages read, as 64-bit hashes.
///
/// A message that was checkpointed and never acknowledged can come again some way into the next
/// run, so what a run inherits is kept for its first minutes, however much else it reads.
class SeenIds {
 public:
  /// It saves the last `most`. To catch redeliveries at high rates, it can keep more in memory.
  explicit SeenIds(std::size_t most) : most_(most), most_in_memory_(most) {}
  void allow_memory(std::size_t bytes) {
    constexpr std::size_t kBytesAnId = 24;
    most_in_memory_ = std::max(most_, bytes / kBytesAnId);
  }

  /// False if it has been seen.
  bool insert(std::string_view id) {
    const std::uint64_t hash = hash_bytes(id);
    if (!hashes_.insert(hash).second) return false;
    recent_.push_back(hash);
    trim(recent_, most_in_memory_);
    return true;
  }

  /// They go as far as the recent ids leave no room for them.
  void age_inherited() { trim(inherited_, most_ - std::min(most_, recent_.size())); }

  void save(ByteWriter& out) const {
    for (const std::uint64_t hash : inherited_) out.fixed(hash);
    const std::size_t unsaved = recent_.size() - std::min(most_, recent_.size());
    for (const std::uint64_t hash : recent_ | std::views::drop(unsaved)) out.fixed(hash);
  }

  void restore(ByteReader& in) {
    while (!in.done()) hashes_.insert(inherited_.emplace_back(in.fixed<std::uint64_t>()));
    trim(inherited_, 4 * most_);
  }

 private:
  void trim(std::deque<std::uint64_t>& ids, std::size_t size) {
    for (; ids.size() > size; ids.pop_front()) hashes_.erase(ids.front());
  }

  std::size_t most_;
  std::size_t most_in_memory_;
  std::deque<std::uint64_t> inherited_;
  std::deque<std::uint64_t> recent_;
  boost::unordered_flat_set<std::uint64_t> hashes_;
};

}  // namespace millrace::pubsub
