#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include "millrace/bytes.h"
#include "state/paged_vector.h"
#include "state/state_table.h"

namespace millrace {

/// The value of a map that is only a set.
struct Nothing {};

/// How a StateMap writes its values for a checkpoint or for disk. This one suits plain structs
/// without padding. A codec for values that own memory adds `heap_bytes(const Value&)`.
template <class Value>
struct PlainCodec {
  void encode(const Value& value, ByteWriter& out) const {
    if constexpr (!std::is_empty_v<Value>) out.fixed(value);
  }
  void decode(ByteReader& in, Value& value) const {
    if constexpr (!std::is_empty_v<Value>) value = in.fixed<Value>();
  }
};

/// One shard's map from key to Value. It is checkpointed and outgrows memory with no help from the
/// operator. StateTable has the calls that do not depend on the type.
///
///     const Slot slot = counts.locate(key);
///     counts.edit(slot) += 1;
template <std::default_initializable Value, class Codec = PlainCodec<Value>>
class StateMap final : public StateTable {
 public:
  explicit StateMap(TableHome home, Codec codec = {})
      : StateTable(std::move(home)), codec_(std::move(codec)) {}

  /// A default Value unless the key is present.
  const Value& get(Slot slot) const { return values_[slot]; }

  /// Makes the key present, and its value due to be saved.
  Value& edit(Slot slot) {
    mark_edited(slot, kOwnsMemory);
    return values_[slot];
  }

  /// Visits every entry of both tiers, without moving any. The map must not change meanwhile.
  void for_each(const std::function<void(Key, const Value&, Due, Tier)>& visit) const {
    for_each_encoded([&](Key key, ByteReader encoded, Due due, Tier tier) {
      Value value{};
      codec_.decode(encoded, value);
      visit(key, value, due, tier);
    });
  }

 private:
  static constexpr bool kOwnsMemory =
      requires(const Codec& codec, const Value& value) { codec.heap_bytes(value); };

  void grow_values(Slot count) override { values_.reserve(count); }
  void shrink_values(Slot count) override { values_.release_from(count); }
  void encode_value(Slot slot, ByteWriter& out) const override {
    codec_.encode(values_[slot], out);
  }
  void decode_value(Slot slot, ByteReader& in) override { codec_.decode(in, values_[slot]); }
  // Assigning an empty string or vector may keep the old one's memory, so the old value moves out.
  void reset_value(Slot slot) override { std::ignore = std::exchange(values_[slot], Value{}); }
  void move_value(Slot from, Slot to) override { std::swap(values_[to], values_[from]); }
  std::size_t value_size() const override { return sizeof(Value); }
  std::size_t heap_bytes(Slot slot) const override {
    if constexpr (kOwnsMemory) return codec_.heap_bytes(values_[slot]);
    return 0;
  }

  Codec codec_;
  PagedVector<Value> values_;
};

/// For values that are already bytes.
struct BytesCodec {
  void encode(const std::string& value, ByteWriter& out) const { out.raw(value); }
  void decode(ByteReader& in, std::string& value) const { value = in.raw(in.rest().size()); }
  std::size_t heap_bytes(const std::string& value) const { return heap_bytes_of(value); }

  static std::size_t heap_bytes_of(const std::string& text) {
    return text.capacity() > std::string().capacity() ? text.capacity() + 16 : 0;
  }
};

using BytesMap = StateMap<std::string, BytesCodec>;

}  // namespace millrace
