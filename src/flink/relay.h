#pragma once

#include <chrono>
#include <vector>

#include "engine/steps.h"
#include "flink/subtask.h"
#include "flink/tally.h"

namespace millrace::flink {

/// Takes what a worker's sources or keyed step emitted through the stateless steps after them, and
/// sends the rows on. Marks and counts that have no rows to travel with leave now and then.
class Relay {
 public:
  explicit Relay(const Assignment& assignment);

  Steps& steps() { return steps_; }
  void pass_on(Round& round);
  void set(Activity activity);
  void set(Gauges gauges) { gauges_ = std::move(gauges); }
  void tell_sinks(Parcel parcel) { send(routes_.back(), 0, std::move(parcel)); }
  /// Sends whatever has changed.
  void flush();
  void flush_if_due();

 private:
  /// A later vertex.
  struct Route {
    int vertex;
    Timestamp watermark = kBeginningOfTime;
    /// By subtask, the last mark sent.
    std::vector<std::optional<Mark>> told;
  };

  void send(Route& route, int index, Parcel parcel);

  const Assignment& assignment_;
  Steps steps_;
  /// The last leads to the sinks.
  std::vector<Route> routes_;
  Activity activity_ = Activity::running;
  Tally tally_;
  Gauges gauges_;
  Gauges told_gauges_;
  std::chrono::steady_clock::time_point flushed_at_;
  /// Kept for its room.
  std::string bytes_;
};

}  // namespace millrace::flink
