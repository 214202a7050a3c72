#include "state/bag.h"

#include <numeric>

namespace millrace {

Key BagStore::chunk_key(std::string_view owner, std::uint32_t number) {
  key_ = owner;
  ByteWriter(key_).fixed(std::byteswap(number));
  return Key::of(key_);
}

std::vector<Slot> BagStore::locate_chunks(std::string_view owner, const Bag& bag) {
  Keys keys;
  for (std::uint32_t number = 0; number < bag.chunks; ++number) {
    keys.push_back(chunk_key(owner, number));
  }
  Rows numbers(bag.chunks);
  std::ranges::iota(numbers, 0);
  return chunks_.locate(keys, numbers);
}

void BagStore::seal(std::string_view owner, Bag& bag) {
  // A copy fits exactly, and the tail keeps its room for the next items.
  chunks_.edit(chunks_.locate(chunk_key(owner, bag.chunks++))) = bag.tail;
  bag.tail.clear();
}

void BagStore::read(std::string_view owner, const Bag& bag,
                    const std::function<void(std::string_view)>& visit) {
  if (bag.chunks > 0) {
    for (const Slot slot : locate_chunks(owner, bag)) visit(chunks_.get(slot));
  }
  if (!bag.tail.empty()) visit(bag.tail);
}

void BagStore::clear(std::string_view owner, Bag& bag) {
  if (bag.chunks > 0) {
    for (const Slot slot : locate_chunks(owner, bag)) chunks_.erase(slot);
  }
  bag.chunks = 0;
  bag.tail.clear();
}

}  // namespace millrace
