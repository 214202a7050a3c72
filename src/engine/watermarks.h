#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/recording.h"

namespace millrace {

/// An event dated further ahead than this comes from a broken clock.
inline constexpr Duration kPlausibleSkew = std::chrono::hours(1);

/// How far one source has come, in event time and in lines, by partition and as a whole.
class Watermarks {
 public:
  /// What those who each read a share of one source must know of each other.
  struct Standing {
    /// The least watermark of the partitions that hold the source back. kEndOfTime if none does.
    Timestamp least = kEndOfTime;
    Timestamp furthest = kBeginningOfTime;
  };

  /// Without `max_delay`, records do not move the watermark.
  Watermarks(bool bounded, std::optional<Duration> max_delay)
      : bounded_(bounded), max_delay_(max_delay) {}

  Timestamp of_source() const { return source_; }
  Timestamp of_partition(PartitionId partition) const;

  /// Takes in what the source says it has. `caught_up` ends the wait for quiet partitions.
  /// Returns what that came to, which pass() can be given in its place.
  const Spell& observe(const Backlog& backlog, Timestamp now, bool caught_up);
  void pass(const Spell& spell);
  /// Takes in a partition's next rows, and returns the watermark that each is judged against.
  std::vector<Timestamp> pass(PartitionId partition, std::span<const Timestamp> event_times,
                              Timestamp arrival);
  void raise(Timestamp watermark) { source_ = std::max(source_, watermark); }

  /// Moves a partition on by so many lines, and returns how many came before.
  std::int64_t skip_lines(PartitionId partition, std::int64_t lines);

  Standing standing() const;
  /// Takes in the standing of all the other shares together.
  void hear(Standing others) { others_ = others; }

  std::string snapshot() const;
  void restore(std::string_view snapshot);
  /// The snapshot of a whole source, from those of its shares.
  static std::string unite(std::span<const std::string> snapshots);

 private:
  struct Partition {
    Timestamp watermark = kBeginningOfTime;
    std::int64_t lines = 0;
  };

  bool is_all_idle(const Spell& spell) const;
  void follow_active_partitions();

  bool bounded_;
  std::optional<Duration> max_delay_;
  Timestamp source_ = kBeginningOfTime;
  Timestamp furthest_ = kBeginningOfTime;
  std::map<PartitionId, Partition> partitions_;
  Spell spell_;
  Standing others_;
  /// When each active partition last had something to read.
  std::map<PartitionId, Timestamp> last_ready_;
  /// Not stored, so that downtime moves nothing.
  std::optional<Timestamp> all_idle_at_;
};

}  // namespace millrace
