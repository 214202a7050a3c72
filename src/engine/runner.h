#pragma once

#include <functional>
#include <string_view>

#include "engine/job_status.h"
#include "graph/operator.h"

namespace millrace {

using StateVisitor = std::function<void(const StateEntry&)>;

/// A job as the commands see it, wherever it runs. Any thread may make any call while another is
/// in run().
class Runner {
 public:
  virtual ~Runner() = default;

  /// Starts or resumes the job, and returns once it has finished or stopped.
  virtual JobStatus run() = 0;

  /// Checkpoints and stops.
  virtual void stop() = 0;
  /// Stops reading, closes every window and ends the job for good.
  virtual void drain() = 0;
  virtual JobStatus status() const = 0;

  /// Visits the state of a step. A running job pauses meanwhile. In place of run(), it reads the
  /// last checkpoint and opens no source or sink.
  virtual void inspect(std::string_view step, const StateVisitor& visit) = 0;
};

}  // namespace millrace
