#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"
#include "data/dead_letters.h"

namespace millrace {

/// A chunk as rows.
struct Decoded {
  ColumnsPtr columns;
  /// Which of the origin's records each row came from.
  std::vector<RecordId> records;
  /// The records that did not become rows. Here `row` is a RecordId.
  std::vector<Rejection> failures;
  /// Holds exactly the records of the rows and the failures. The engine sets `first_position`.
  Origin origin;
  /// How many lines or rows the chunk took up, blank ones and headers included. Positions count
  /// from 1 and carry on from the partition's last chunk. Zero if they are absolute, like offsets.
  std::int64_t extent = 0;
  /// Only if the source knows each row's event time by itself.
  std::vector<Timestamp> event_times;
  /// Named counts for the ledger, such as fields that the schema lacks.
  std::map<std::string, std::int64_t> counts;
};

/// Whole records, read but not yet parsed. Any thread may call it, once, while its source reads on.
using Chunk = std::move_only_function<Decoded()>;

/// Names a partition for the life of a job, restarts included.
using PartitionId = std::uint32_t;

/// What a source has to offer right now.
struct Backlog {
  /// Partitions that may have more to read. Any other is finished or confirmed to be caught up.
  std::vector<PartitionId> ready;
  /// Partitions that will never be read again, each reported once, so that they can be forgotten.
  std::vector<PartitionId> gone;
  /// There are partitions that the source has not opened yet. They hold the watermark back.
  bool unopened = false;
  /// Nothing more will ever come.
  bool finished = false;
  /// Event time is known to have reached this, whatever the records say. For scripted sources.
  std::optional<Timestamp> watermark;
  /// For the progress line, if the source can tell.
  std::optional<std::int64_t> bytes_left;
  /// It will get no more until what it has is acknowledged.
  bool wants_checkpoint = false;
  /// Why it cannot be read for now. It must also set `unopened`, since it is not caught up.
  std::string waiting_for;
};

/// One file or table that a bounded job reads, for the rules on rerunning.
struct Input {
  std::string name;
  std::int64_t size = 0;
  /// Equal for equal content.
  std::string fingerprint;
  /// Whether it begins with the whole of an input that had this size and fingerprint.
  std::function<bool(std::int64_t size, std::string_view fingerprint)> extends;
  /// Changes with any edit that `fingerprint` can miss, and perhaps without one.
  std::int64_t version = 0;
};

struct SourceContext {
  /// What snapshot() gave at the last checkpoint. Empty in a new run.
  std::string_view snapshot;
  /// About how large a chunk should be.
  std::int64_t chunk_bytes;
};

/// Where records come from. The engine calls it from one thread at a time, decides which partition
/// to read, and keeps the watermarks. No call may wait long.
class Source {
 public:
  virtual ~Source() = default;

  /// The schema is settled when the source is made.
  virtual SchemaPtr schema() const = 0;
  virtual bool bounded() const = 0;
  /// Its chunks fill `Decoded::event_times`.
  virtual bool has_event_times() const { return false; }
  /// Called before open().
  virtual std::vector<Input> inputs() { return {}; }

  virtual void open(const SourceContext& context) = 0;
  /// Called before each read, so it must be cheap. A source may tell the time by `now`.
  virtual Backlog poll(Timestamp now) = 0;
  /// The next chunk of a ready partition, or null if it turns out to have none now.
  virtual Chunk read(PartitionId partition) = 0;

  /// The job is being drained. Returns whether it will hand over what it holds and then report
  /// `finished`. If not, it is read no further.
  virtual bool wind_down() { return false; }

  /// The position just after every chunk handed out so far.
  virtual std::string snapshot() = 0;
  /// The checkpoint that holds this snapshot is durable. It may be told of only the latest.
  virtual void acknowledge(std::string_view /*snapshot*/) {}
};

/// Which field of a source holds the time of the event.
struct EventTime {
  /// Dots reach into records. Empty if the source has no such field.
  std::string field;
  /// What one of a numeric field's units is. A TIMESTAMP field needs none.
  std::optional<Duration> unit;
  /// How far out of order a partition's records can be.
  std::optional<Duration> max_delay;
};

}  // namespace millrace
