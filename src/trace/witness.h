#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "sql/expressions.h"

namespace millrace {

/// Which events to follow. What is empty matches all.
struct TraceQuery {
  /// A condition on a source's fields.
  std::string where;
  /// Part of the record's bytes.
  std::string contains;
  std::size_t limit = 0;
};

/// Each field's name, and its value as JSON.
using FieldTexts = std::vector<std::pair<std::string, std::string>>;

/// A row that came from an event, or a dead letter of it, as it left a step.
struct Sighting {
  StepId step = 0;
  /// Unset for a dead letter that goes to the pipeline's sink for them.
  std::optional<int> port;
  FieldTexts fields;
  Timestamp event_time;
  /// Empty unless it is a dead letter.
  std::string kind;
  std::string reason;
};

struct EventTrail {
  StepId source = 0;
  std::optional<std::string> raw;
  std::vector<Sighting> sightings;
};

/// Watches all that the steps of a graph emit, and keeps what comes from the matching events.
class Witness {
 public:
  struct Place {
    /// A file or partition.
    std::string source;
    std::int64_t position = 0;
    /// Of the record's bytes, since each run of a pipe numbers its lines from 1.
    std::uint64_t hash = 0;

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  /// Throws PipelineError unless `query.where` suits at least one source.
  Witness(const Graph& graph, TraceQuery query);

  // Safe on any thread. A source's rows must be seen before anything that is made of them.
  void see(Stream stream, const Batch& rows);
  void see_dead_letters(const Batch& letters);

  /// The first of the matches, as many as the limit.
  const std::map<Place, EventTrail>& trails() const { return trails_; }
  std::int64_t matches() const { return matches_; }

 private:
  void note(StepId step, std::optional<int> port, const Batch& rows);
  void find_matches(StepId source, bool are_rows, const Batch& batch);

  const Graph& graph_;
  TraceQuery query_;
  std::mutex mutex_;
  /// For each source that has the fields.
  std::map<StepId, sql::Evaluator> conditions_;
  std::map<Place, EventTrail> trails_;
  std::int64_t matches_ = 0;
};

}  // namespace millrace
