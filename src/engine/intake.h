#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/flow.h"
#include "engine/manifest.h"
#include "engine/replay.h"
#include "engine/watermarks.h"
#include "graph/event_time_reader.h"

namespace millrace {

/// The first three stages of a round: read a chunk, decode it on any thread, and then, back in the
/// order of reading, give its rows their watermarks and line numbers.
class Intake {
 public:
  /// `replay` may be null.
  Intake(const Graph& graph, Replay* replay);

  void restore_watermarks(const Manifest& resumed);
  void open(const Manifest& resumed, std::int64_t chunk_bytes);
  std::vector<Stage> stages();
  /// Only while no round is in flight. Otherwise a round carries it.
  void acknowledge(StepId source, std::string_view snapshot);

  /// Another process reads this source. Comes before open().
  void leave_out(StepId source);
  /// Only while no round is in flight.
  Watermarks& watermarks(StepId source) { return feed_of(source).watermarks; }
  /// The same. By archived source, the spells that its next chunk would otherwise have recorded.
  std::map<StepId, Arrival> take_arrivals();

 private:
  struct Feed {
    StepId id;
    Source* source;
    std::optional<EventTimeReader> event_time;
    Watermarks watermarks;
    /// What the source answered when it was told to.
    std::optional<bool> winds_down;
    /// The source again, if it is one.
    const Playback* playback = nullptr;
    /// If it is archived, and has been polled.
    std::optional<Recording> recording;
    /// How many records it had read when the run began.
    std::int64_t read_before = 0;
  };

  void read(Round& round);
  static Backlog poll(Feed& feed, const Round& round);
  void read_furthest_behind(Round& round);
  void decode(Round& round);
  void stamp(Round& round);
  void pass_time(Feed& feed, Round& round) const;
  void stamp_rows(Feed& feed, Round& round);
  void record(Feed& feed, Round& round) const;
  Feed& feed_of(StepId id);

  const Graph& graph_;
  Replay* replay_;
  std::vector<Feed> feeds_;
  /// A job that had ended opens no source, though it may have commits to finish.
  bool is_open_ = false;
  /// Reading looks at the watermarks while stamping moves them.
  std::mutex watermarks_mutex_;
};

/// A source's verdicts on a chunk: it emits the rows that are not `undated`, and rejects the rest,
/// and the records that never became rows.
void release_records(const Batch& rows, std::vector<Rejection> undated,
                     std::vector<Rejection> failures, Output& out);

}  // namespace millrace
