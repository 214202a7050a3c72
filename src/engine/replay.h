#pragma once

#include "engine/manifest.h"
#include "graph/graph.h"

namespace millrace {

/// What makes a run a replay: a new run in the place of the stored one, whose first checkpoint
/// comes only once it has read everything. Until then the state and the sinks are as they were.
class Replay {
 public:
  virtual ~Replay() = default;

  /// Sets up the new run's manifest. `stored` is the one that it will replace.
  virtual void begin(Manifest& run, const std::optional<Manifest>& stored) = 0;

  /// Sees each chunk's dated rows, in the order of reading, before any step does.
  virtual void note(const Batch& rows) = 0;
  /// How far a source's watermark must come by the end, whatever its records say.
  virtual Timestamp least_watermark(StepId source) const = 0;
  /// Those of the rows that a sink is to get. Safe on any thread.
  virtual Batch confine(StepId sink, const Batch& rows) = 0;

  /// Completes the first checkpoint, or throws to keep it from being written.
  virtual void approve(Manifest& checkpoint, bool has_read_all) = 0;
};

}  // namespace millrace
