#include "graph/recording.h"

#include "base/text.h"

namespace millrace {
namespace {

constexpr std::uint8_t kArrivalFormat = 1;

}  // namespace

void Arrival::add(const Spell& spell) {
  const bool goes_on = !spells.empty() && spells.back().active == spell.active &&
                       spells.back().unopened == spell.unopened;
  if (goes_on) {
    spells.back().idle += spell.idle;
  } else {
    spells.push_back(spell);
  }
}

void Arrival::write(ByteWriter& out) const {
  out.fixed(kArrivalFormat);
  out.varint(partition);
  out.fixed(time);
  out.varint(spells.size());
  for (const Spell& spell : spells) {
    out.varint(spell.active.size());
    for (const PartitionId active : spell.active) out.varint(active);
    out.fixed(spell.unopened);
    out.varint(spell.idle.count());
  }
}

Arrival Arrival::read(ByteReader& in) {
  if (const auto format = in.fixed<std::uint8_t>(); format != kArrivalFormat) {
    throw JobError(
        message("the archive has format {}, and this release reads format {}. Use the release "
                "that wrote it.",
                format, kArrivalFormat));
  }
  Arrival arrival{static_cast<PartitionId>(in.varint()), in.fixed<Timestamp>()};
  for (auto spells = in.varint(); spells > 0; --spells) {
    Spell& spell = arrival.spells.emplace_back();
    for (auto active = in.varint(); active > 0; --active) spell.active.push_back(in.varint());
    spell.unopened = in.fixed<bool>();
    spell.idle = Duration(in.varint());
  }
  return arrival;
}

std::string Recording::bytes() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(run);
  out.fixed(sequence);
  next.write(out);
  return bytes;
}

Recording Recording::of(std::string_view bytes) {
  ByteReader in(bytes);
  return {in.fixed<Timestamp>(), in.fixed<std::int64_t>(), Arrival::read(in)};
}

}  // namespace millrace
