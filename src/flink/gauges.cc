#include "flink/gauges.h"

#include <algorithm>

namespace millrace::flink {

void Gauges::write(ByteWriter& out) const {
  out.fixed(watermark);
  out.signed_varint(bytes_left.value_or(-1));
  out.signed_varint(state_in_memory);
  out.signed_varint(state_on_disk);
  out.text(waiting_for);
  out.fixed(wants_checkpoint);
}

Gauges Gauges::read(ByteReader& in) {
  Gauges gauges{in.fixed<Timestamp>(), in.signed_varint(),     in.signed_varint(),
                in.signed_varint(),    std::string(in.text()), in.fixed<bool>()};
  if (gauges.bytes_left == -1) gauges.bytes_left.reset();
  return gauges;
}

Gauges& Gauges::operator+=(const Gauges& other) {
  watermark = std::min(watermark, other.watermark);
  if (other.bytes_left) bytes_left = bytes_left.value_or(0) + *other.bytes_left;
  state_in_memory += other.state_in_memory;
  state_on_disk += other.state_on_disk;
  if (waiting_for.empty()) waiting_for = other.waiting_for;
  wants_checkpoint |= other.wants_checkpoint;
  return *this;
}

}  // namespace millrace::flink
