#include "flink/share_record.h"

#include <algorithm>

#include "engine/watermarks.h"
#include "graph/placement.h"
#include "graph/step_facts.h"

namespace millrace::flink {

std::string ShareRecord::bytes() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.varint(index);
  out.fixed(ended);
  for (const auto& [name, source] : sources) {
    for (const std::string& text : {name, source.position, source.watermarks}) out.text(text);
  }
  return bytes;
}

ShareRecord ShareRecord::of(std::string_view bytes) {
  ByteReader in(bytes);
  ShareRecord record{static_cast<int>(in.varint()), in.fixed<bool>()};
  while (!in.done()) {
    Manifest::SourceRecord& source = record.sources[std::string(in.text())];
    source = {std::string(in.text()), std::string(in.text())};
  }
  return record;
}

ShareRecord unite_shares(const Graph& graph, std::span<const std::string> records) {
  std::vector<ShareRecord> shares;
  std::ranges::transform(records, std::back_inserter(shares), ShareRecord::of);
  std::ranges::sort(shares, {}, &ShareRecord::index);
  ShareRecord whole = shares.front();
  whole.ended = std::ranges::all_of(shares, &ShareRecord::ended);
  for (const Step& step : graph.steps()) {
    const auto* divisible = source_as<Divisible>(step);
    if (divisible == nullptr || !whole.sources.contains(step.name)) continue;
    std::vector<std::string> positions;
    std::vector<std::string> watermarks;
    for (const ShareRecord& share : shares) {
      positions.push_back(share.sources.at(step.name).position);
      watermarks.push_back(share.sources.at(step.name).watermarks);
    }
    whole.sources[step.name] = {divisible->unite(positions), Watermarks::unite(watermarks)};
  }
  return whole;
}

}  // namespace millrace::flink
