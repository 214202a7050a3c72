#include "flink/parcel.h"

#include <algorithm>

#include <arrow/buffer.h>

#include "flink/batch_codec.h"

namespace millrace::flink {

void Parcel::encode(int key_group, std::string& bytes) const {
  bytes.assign(1, static_cast<char>(key_group));
  ByteWriter out(bytes);
  out.fixed(from);
  out.fixed(mark.watermark);
  out.fixed(mark.activity);
  out.fixed(gauges.has_value());
  if (gauges) gauges->write(out);
  out.text(tally);
  out.varint(arrivals.size());
  for (const auto& [source, arrival] : arrivals) {
    out.fixed(source);
    arrival.write(out);
  }
  out.text(share);
  for (const Item& item : items) {
    out.fixed(item.step);
    out.fixed(item.input);
    encode_batch(item.batch, bytes);
  }
}

Parcel Parcel::decode(const Bytes& bytes) {
  ByteReader in(std::string_view(*bytes).substr(1));
  Parcel parcel{in.fixed<Place>(), {in.fixed<Timestamp>(), in.fixed<Activity>()}};
  if (in.fixed<bool>()) parcel.gauges = Gauges::read(in);
  parcel.tally = in.text();
  for (auto left = in.varint(); left > 0; --left) {
    Arrival& arrival = parcel.arrivals[in.fixed<StepId>()];
    arrival = Arrival::read(in);
  }
  parcel.share = in.text();
  while (!in.done()) {
    parcel.items.push_back({in.fixed<StepId>(), in.fixed<int>(), decode_batch(in, bytes)});
  }
  return parcel;
}

Senders::Senders(const Topology& topology, int vertex) {
  for (const int sender : topology[vertex].senders) expected_ += topology[sender].parallelism;
}

Mark Senders::least() const {
  if (!all_heard()) return {};
  Mark least{kEndOfTime, Activity::ended};
  for (const auto& [place, mark] : marks_) {
    least = {std::min(least.watermark, mark.watermark), std::min(least.activity, mark.activity)};
  }
  return least;
}

}  // namespace millrace::flink
