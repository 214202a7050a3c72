#pragma once

#include <mutex>
#include <string>

#include "engine/job_options.h"
#include "engine/resume.h"
#include "engine/runner.h"
#include "flink/flink_options.h"
#include "flink/job_folder.h"

namespace millrace::flink {

class Driver;

/// Submits a job to Flink, and answers for it until it has finished or stopped. Here
/// `JobOptions::memory` is for each slot.
class FlinkRunner final : public Runner {
 public:
  /// Locks the state folder, and throws JobError if another command has it.
  FlinkRunner(const Graph& graph, JobOptions options, FlinkOptions flink);

  JobStatus run() override;
  void stop() override;
  void drain() override;
  JobStatus status() const override;
  void inspect(std::string_view step, const StateVisitor& visit) override;

 private:
  Submission submit(Driver& driver, const Ticket& ticket);
  void attend(Driver& driver, const Submission& submission);
  void take_news(const News& news);

  const Graph& graph_;
  JobOptions options_;
  FlinkOptions flink_;
  FileLock lock_;
  JobFolder folder_;

  mutable std::mutex mutex_;
  Orders orders_;
  JobStatus status_;
};

}  // namespace millrace::flink
