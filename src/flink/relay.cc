#include "flink/relay.h"

#include <algorithm>

#include "graph/step_facts.h"

namespace millrace::flink {

Relay::Relay(const Assignment& assignment)
    : assignment_(assignment), steps_(assignment.graph, 1), tally_(assignment.graph) {
  for (int number = 0; number < std::ssize(assignment.topology); ++number) {
    const Vertex& vertex = assignment.topology[number];
    if (!std::ranges::contains(vertex.senders, assignment.place.vertex)) continue;
    if (vertex.keyed) steps_.divide(*vertex.keyed, vertex.parallelism);
    routes_.push_back({number});
    routes_.back().told.resize(vertex.parallelism);
  }
}

void Relay::pass_on(Round& round) {
  const std::vector<StepId>& entered = assignment_.vertex().entered;
  for (const StepId id : entered) steps_.enter(round, id, 0);

  for (Route& route : routes_) {
    const std::optional<StepId> keyed = assignment_.topology[route.vertex].keyed;
    if (keyed) {
      route.watermark = std::max(route.watermark, round.turns[*keyed].yield.progress.watermark);
    }
    for (int index = 0; index < std::ssize(route.told); ++index) {
      Parcel parcel;
      for (const StepId id : entered) {
        if (keyed ? id != keyed : !is_sink(assignment_.graph.steps()[id])) continue;
        for (auto& [input, batch] : round.turns[id].shards[index].inbox) {
          parcel.items.push_back({id, input, std::move(batch)});
        }
      }
      if (!parcel.items.empty()) send(route, index, std::move(parcel));
    }
  }
  tally_.add(round);
}

void Relay::set(Activity activity) {
  if (std::exchange(activity_, activity) != activity) flush();
}

void Relay::flush() {
  flushed_at_ = std::chrono::steady_clock::now();
  if (!tally_.empty() || gauges_ != told_gauges_) {
    tell_sinks({.gauges = gauges_, .tally = tally_.encode()});
    tally_ = Tally(assignment_.graph);
    told_gauges_ = gauges_;
  }
  for (Route& route : routes_) {
    for (int index = 0; index < std::ssize(route.told); ++index) {
      if (route.told[index] != Mark{route.watermark, activity_}) send(route, index, {});
    }
  }
}

void Relay::flush_if_due() {
  // Every subtask tells every other, so the more there are, the less often.
  const std::chrono::milliseconds pause(std::max(40, 2 * assignment_.topology[0].parallelism));
  if (std::chrono::steady_clock::now() - flushed_at_ >= pause) flush();
}

void Relay::send(Route& route, int index, Parcel parcel) {
  parcel.from = assignment_.place;
  route.told[index] = parcel.mark = {route.watermark, activity_};
  parcel.encode(KeyGroups::of_shard(index, static_cast<int>(route.told.size())).first, bytes_);
  reply(Reply::parcel, route.vertex, bytes_);
}

}  // namespace millrace::flink
