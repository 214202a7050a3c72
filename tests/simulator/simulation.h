#pragma once

#include <cstdint>

#include "engine/job.h"
#include "tests/simulator/scenario.h"
#include "tests/simulator/simulated_disk.h"

namespace millrace::simulator {

/// Runs one scenario to its end on the real engine, through kills, power cuts, full disks and
/// stops. The seed decides all of those, the clock, and the order of the engine's tasks.
class Simulation {
 public:
  explicit Simulation(std::uint64_t seed, Sabotage sabotage = Sabotage::none);

  /// Returns the last status. Throws if the job fails for any reason but an injected fault.
  JobStatus run();

  const Scenario& scenario() const { return scenario_; }
  const Warehouse& warehouse() const { return warehouse_; }
  int restarts() const { return restarts_; }
  bool used_disk_tier() const { return used_disk_tier_; }

 private:
  /// A thread, which has at most one task.
  struct Thread {
    Job::Role role;
    int worker = 0;
    std::optional<Job::Task> task;
    bool has_run = false;
  };

  /// Nothing if the process died first.
  std::optional<JobStatus> run_process(bool with_faults);
  Surroundings surroundings(const JobOptions& options);
  void step(Job& job, Thread& thread);

  Dice dice_;
  Sabotage sabotage_;
  Scenario scenario_;
  SimulatedDisk disk_;
  Warehouse warehouse_;
  Timestamp now_;
  int restarts_ = 0;
  bool used_disk_tier_ = false;
};

}  // namespace millrace::simulator
