#pragma once

#include <cstdint>
#include <deque>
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
  explicit SeenIds(std::size_t most) : most_(most) {}

  /// False if it has been seen.
  bool insert(std::string_view id) {
    const std::uint64_t hash = hash_bytes(id);
    if (!hashes_.insert(hash).second) return false;
    recent_.push_back(hash);
    trim(recent_, most_);
    return true;
  }

  /// They go as far as the recent ids leave no room for them.
  void age_inherited() { trim(inherited_, most_ - recent_.size()); }

  void save(ByteWriter& out) const {
    for (const std::uint64_t hash : inherited_) out.fixed(hash);
    for (const std::uint64_t hash : recent_) out.fixed(hash);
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
  std::deque<std::uint64_t> inherited_;
  std::deque<std::uint64_t> recent_;
  boost::unordered_flat_set<std::uint64_t> hashes_;
};

}  // namespace millrace::pubsub
