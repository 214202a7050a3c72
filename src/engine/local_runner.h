#pragma once

#include <memory>

#include "engine/job_options.h"
#include "engine/runner.h"
#include "graph/graph.h"

namespace millrace {

struct Retry;

/// Runs a job on this machine: a worker thread a core, one thread that writes checkpoints, and
/// one that commits.
class LocalRunner final : public Runner {
 public:
  /// Locks the state folder, and throws JobError if another job has it.
  LocalRunner(const Graph& graph, const JobOptions& options);
  ~LocalRunner() override;

  JobStatus run() override;
  void stop() override;
  void drain() override;
  JobStatus status() const override;
  void inspect(std::string_view step, const StateVisitor& visit) override;

  /// Comes before run().
  void watch_letters(LetterWatcher watcher);

  /// These two wait for the job, and throw JobError if it ends too soon. One caller at a time.
  ///
  /// Returns once the letters are on their way through the steps.
  void retry(Retry letters);
  /// Returns once every sink has committed all that the job had taken in.
  void flush();

 private:
  class Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace millrace
