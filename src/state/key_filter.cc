#include "state/key_filter.h"

#include <algorithm>

namespace millrace {
namespace {

// 14 bits a key: about one false "maybe" in 400, for each layer.
constexpr std::size_t kKeysPerBlock = 18;
constexpr std::size_t kFewestBlocks = 128;

auto& block_of(const auto& layer, std::uint64_t hash) {
  return layer[(static_cast<std::uint32_t>(hash) * layer.size()) >> 32];
}

/// Five bits for each word of a block. Multiplying spreads the hash's top byte, which the key
/// groups of one shard have much in common.
std::uint64_t bit_choices(std::uint64_t hash) { return (hash * 0x9e3779b97f4a7c15) >> 24; }

}  // namespace

void KeyFilter::reserve(std::size_t count, std::size_t most_bytes) {
  if (count <= room_) return;
  const std::size_t wanted = std::max(4 * count / kKeysPerBlock, memory_ / sizeof(Block));
  const std::size_t affordable = (most_bytes - std::min(most_bytes, memory_)) / sizeof(Block);
  // A layer too small for its keys would fill up, and then say "maybe" to everything.
  if (!layers_.empty() && affordable < layers_.back().size()) return;
  layers_.emplace_back(std::max(kFewestBlocks, std::min(wanted, affordable)));
  room_ = layers_.back().size() * kKeysPerBlock;
  memory_ += layers_.back().size() * sizeof(Block);
}

void KeyFilter::add(std::uint64_t hash) {
  std::uint64_t choices = bit_choices(hash);
  for (std::uint32_t& word : block_of(layers_.back(), hash)) {
    word |= 1U << (choices & 31);
    choices >>= 5;
  }
  room_ -= room_ > 0 ? 1 : 0;
}

void KeyFilter::prefetch(std::uint64_t hash) const {
  for (const auto& layer : layers_) __builtin_prefetch(&block_of(layer, hash));
}

bool KeyFilter::may_contain(std::uint64_t hash) const {
  Block wanted;
  std::uint64_t choices = bit_choices(hash);
  for (std::uint32_t& word : wanted) {
    word = 1U << (choices & 31);
    choices >>= 5;
  }
  return std::ranges::any_of(layers_, [&](const auto& layer) {
    const Block& block = block_of(layer, hash);
    std::uint32_t missing = 0;
    for (std::size_t word = 0; word < block.size(); ++word) missing |= wanted[word] & ~block[word];
    return missing == 0;
  });
}

}  // namespace millrace
