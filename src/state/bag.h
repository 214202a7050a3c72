#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "state/state_map.h"

namespace millrace {

/// A growing run of encoded items, as a member of some entry's value. Only its newest items are
/// here. Older ones are in a BagStore, so a huge bag is never rewritten or read back to append.
struct Bag {
  std::uint32_t chunks = 0;
  std::string tail;

  bool empty() const { return chunks == 0 && tail.empty(); }
  void encode(ByteWriter& out) const {
    out.varint(chunks);
    out.text(tail);
  }
  void decode(ByteReader& in) {
    chunks = in.varint();
    tail = in.text();
  }
  std::size_t heap_bytes() const { return BytesCodec::heap_bytes_of(tail); }
};

/// The older items of an operator's bags. `owner` names a bag: the bytes of its entry's Key, with
/// a suffix if the entry has several.
class BagStore {
 public:
  /// For bags of whole rows, of which the usual chunk would hold only one or two.
  static constexpr std::size_t kChunkOfRows = 2048;

  /// A tail is sealed once it has `chunk_bytes`.
  explicit BagStore(TableHome home, std::size_t chunk_bytes = 200)
      : chunks_(std::move(home)), chunk_bytes_(chunk_bytes) {}

  /// Call after appending whole items to `bag.tail`.
  void settle(std::string_view owner, Bag& bag) {
    if (bag.tail.size() >= chunk_bytes_) seal(owner, bag);
  }

  /// Visits runs of whole items, oldest first.
  void read(std::string_view owner, const Bag& bag,
            const std::function<void(std::string_view)>& visit);
  void clear(std::string_view owner, Bag& bag);

 private:
  void seal(std::string_view owner, Bag& bag);
  Key chunk_key(std::string_view owner, std::uint32_t number);
  std::vector<Slot> locate_chunks(std::string_view owner, const Bag& bag);

  BytesMap chunks_;
  std::size_t chunk_bytes_;
  std::string key_;
};

}  // namespace millrace
