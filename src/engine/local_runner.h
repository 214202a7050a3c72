#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "engine/job_options.h"
#include "engine/job_status.h"
#include "graph/graph.h"

namespace millrace {

struct Retry;

using StateVisitor = std::function<void(const StateEntry&)>;

/// Runs a job on this machine: a worker thread a core, one thread that writes checkpoints, and
/// one that commits. Any thread may make any call while another is in run().
class LocalRunner {
 public:
  /// Locks the state folder, and throws JobError if another job has it.
  LocalRunner(const Graph& graph, const JobOptions& options);
  ~LocalRunner();

  /// Starts or resumes the job, and returns once it has finished or stopped.
  JobStatus run();

  /// Checkpoints and stops.
  void stop();
  /// Stops reading, closes every window and ends the job for good.
  void drain();
  JobStatus status() const;
  /// Comes before run().
  void watch_letters(LetterWatcher watcher);

  /// These two wait for the job, and throw JobError if it ends too soon. One caller at a time.
  ///
  /// Returns once the letters are on their way through the steps.
  void retry(Retry letters);
  /// Returns once every sink has committed all that the job had taken in.
  void flush();

  /// Visits the state of a step. A running job pauses meanwhile. In place of run(), it reads the
  /// last checkpoint and opens no source or sink.
  void inspect(std::string_view step, const StateVisitor& visit);

 private:
  class Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace millrace
