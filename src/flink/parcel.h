#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/batch.h"
#include "flink/channel.h"
#include "flink/gauges.h"
#include "flink/topology.h"
#include "graph/recording.h"

namespace millrace::flink {

/// One subtask of one vertex.
struct Place {
  int vertex = 0;
  int index = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// In the order in which the least speaks for several workers.
enum class Activity : std::uint8_t { running, stopped, ended };

/// How far a worker has come. These take the place of Flink's watermarks, which could not tell a
/// stop from the end, and know only milliseconds.
struct Mark {
  Timestamp watermark = kBeginningOfTime;
  Activity activity = Activity::running;

  friend bool operator==(const Mark&, const Mark&) = default;
};

/// What one worker sends another through Flink's shuffle. It is never stored.
struct Parcel {
  struct Item {
    /// A keyed step or a sink.
    StepId step;
    int input;
    Batch batch;
  };

  Place from;
  /// It holds once the items are taken in.
  Mark mark;
  std::vector<Item> items;
  /// Only to the sinks, and only now and then.
  std::optional<Gauges> gauges;
  std::string tally;
  /// Only from a reader to the sinks: what has passed at each archived source since its last chunk
  /// and, before a barrier, a ShareRecord.
  std::map<StepId, Arrival> arrivals;
  std::string share;

  /// Replaces `bytes`, whose first is the key group by which Flink routes them.
  void encode(int key_group, std::string& bytes) const;
  static Parcel decode(const Bytes& bytes);
};

/// The marks of all who send to one vertex.
class Senders {
 public:
  Senders(const Topology& topology, int vertex);

  void hear(const Parcel& parcel) { marks_[parcel.from] = parcel.mark; }
  bool all_heard() const { return marks_.size() == expected_; }
  Mark least() const;

 private:
  std::size_t expected_ = 0;
  std::map<Place, Mark> marks_;
};

}  // namespace millrace::flink
