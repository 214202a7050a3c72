#include "operators/grouping/group.h"

namespace millrace {
namespace {

enum Flag : std::uint8_t { pending = 1, past_end = 2, finished = 4, has_extras = 8 };

void encode_extras(const Group::Extras& extras, ByteWriter& out) {
  for (const auto& accumulator : extras.accumulators) accumulator->encode(out);
  out.varint(extras.collections.size());
  for (const auto& [owner, bag] : extras.collections) {
    out.text(owner);
    bag.encode(out);
  }
  out.varint(extras.emitted.size());
  for (const Group::Emitted& emitted : extras.emitted) {
    out.fixed(emitted.window);
    out.varint(emitted.pane.index);
    out.fixed(emitted.pane.timing);
    out.varint(emitted.count);
    out.text(emitted.rows);
  }
}

void decode_extras(const GroupingPlan& plan, ByteReader& in, Group::Extras& extras) {
  for (const Aggregate& aggregate : plan.aggregates) {
    if (aggregate.combiner)
      extras.accumulators.emplace_back(aggregate.combiner->create())->decode(in);
  }
  extras.collections.resize(in.varint());
  for (auto& [owner, bag] : extras.collections) {
    owner = in.text();
    bag.decode(in);
  }
  extras.emitted.resize(in.varint());
  for (Group::Emitted& emitted : extras.emitted) {
    emitted.window = in.fixed<Window>();
    emitted.pane.index = in.varint();
    emitted.pane.timing = in.fixed<Timing>();
    emitted.pane.is_last = false;
    emitted.count = static_cast<std::int64_t>(in.varint());
    emitted.rows = in.text();
  }
}

}  // namespace

void GroupCodec::encode(const Group& group, ByteWriter& out) const {
  out.fixed(group.window);
  out.varint(group.panes);
  out.fixed<std::uint8_t>((group.pending ? pending : 0) | (group.past_end ? past_end : 0) |
                          (group.finished ? finished : 0) | (group.extras ? has_extras : 0));
  out.varint(group.words.size());
  for (const Word word : group.words) out.varint(word);
  if (group.extras) encode_extras(*group.extras, out);
}

void GroupCodec::decode(ByteReader& in, Group& group) const {
  group.window = in.fixed<Window>();
  group.panes = in.varint();
  const auto flags = in.fixed<std::uint8_t>();
  group.pending = (flags & pending) != 0;
  group.past_end = (flags & past_end) != 0;
  group.finished = (flags & finished) != 0;
  group.words.resize(in.varint());
  for (Word& word : group.words) word = in.varint();
  group.extras = (flags & has_extras) != 0 ? std::make_unique<Group::Extras>() : nullptr;
  if (group.extras) decode_extras(*plan, in, *group.extras);
}

std::size_t GroupCodec::heap_bytes(const Group& group) const {
  const bool spilled = group.words.capacity() > decltype(group.words)::static_capacity;
  std::size_t bytes = spilled ? group.words.capacity() * sizeof(Word) : 0;
  if (!group.extras) return bytes;
  bytes += sizeof(Group::Extras);
  for (const auto& accumulator : group.extras->accumulators) bytes += accumulator->memory();
  for (const auto& [owner, bag] : group.extras->collections) {
    bytes += sizeof(Group::Collection) + BytesCodec::heap_bytes_of(owner) + bag.heap_bytes();
  }
  for (const Group::Emitted& emitted : group.extras->emitted) {
    bytes += sizeof emitted + BytesCodec::heap_bytes_of(emitted.rows);
  }
  return bytes;
}

}  // namespace millrace
