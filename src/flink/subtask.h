#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/budget.h"
#include "engine/resume.h"
#include "flink/job_folder.h"
#include "flink/parcel.h"

namespace millrace::flink {

/// All that a worker knows when it starts.
struct Assignment {
  const Graph& graph;
  JobOptions options;
  Submission submission;
  Ticket ticket;
  Topology topology;
  Place place;
  /// A folder on the worker's own machine, which goes when it does.
  std::string scratch;

  const Vertex& vertex() const { return topology[place.vertex]; }
  /// For a whole slot, which holds one subtask of each vertex.
  Budget budget() const {
    return Budget({.memory = ticket.memory, .idle_state = options.idle_state});
  }
  /// Those of the bounded sources. Throws JobError unless they are what was submitted.
  Inputs inputs() const;
};

/// The work of one Flink subtask. A call does all that follows from it before it returns.
class Subtask {
 public:
  virtual ~Subtask() = default;

  /// One of the pieces that snapshot() sent for a key group. Comes before start().
  virtual void restore_group(std::string_view /*piece*/) {}
  /// Takes what snapshot() returned in all the vertex's subtasks, however many there were then.
  /// With none, it starts from the ticket's manifest.
  virtual void start(const std::vector<std::string>& snapshots) = 0;

  virtual void receive(const Parcel& /*parcel*/) {}
  /// A turn to read, or for the clock.
  virtual void tick() = 0;
  /// The latest note of each of the vertex's subtasks that has sent one.
  virtual void hear(std::string_view /*notes*/) {}

  /// A barrier is about to leave.
  virtual void flush() {}
  virtual std::string snapshot(std::int64_t checkpoint) = 0;
  /// The checkpoint is durable, and so stands for any before it, of which no word may come.
  virtual void complete(std::int64_t /*checkpoint*/) {}
};

std::unique_ptr<Subtask> make_source_subtask(const Assignment& assignment);
std::unique_ptr<Subtask> make_keyed_subtask(const Assignment& assignment);
std::unique_ptr<Subtask> make_sink_subtask(const Assignment& assignment);

/// What was kept for the latest checkpoint up to `checkpoint`. It and the earlier ones are removed.
template <class Kept>
std::optional<Kept> take_up_to(std::map<std::int64_t, Kept>& kept, std::int64_t checkpoint) {
  const auto later = kept.upper_bound(checkpoint);
  if (later == kept.begin()) return std::nullopt;
  Kept latest = std::move(std::prev(later)->second);
  kept.erase(kept.begin(), later);
  return latest;
}

}  // namespace millrace::flink
