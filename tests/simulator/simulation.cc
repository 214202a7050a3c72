#include "tests/simulator/simulation.h"

#include <stdexcept>

#include "millrace/errors.h"
#include "tests/simulator/memory_cold_store.h"

namespace millrace::simulator {
namespace {

using namespace std::chrono_literals;

constexpr int kMostFaults = 12;
constexpr std::int64_t kStepsUntilStuck = 2'000'000;
constexpr const char* kStateFolder = "state";

}  // namespace

Simulation::Simulation(std::uint64_t seed, Sabotage sabotage)
    : dice_(seed),
      sabotage_(sabotage),
      scenario_(dice_),
      disk_(dice_),
      now_(std::chrono::sys_days(2027y / 1 / 1)) {
  disk_.make_folder(kStateFolder);
  if (sabotage == Sabotage::commit_before_checkpoint_is_durable) {
    disk_.ignore_syncs_of(kStateFolder);
  }
}

JobStatus Simulation::run() {
  for (const std::int64_t faults = dice_.below(kMostFaults);; ++restarts_) {
    try {
      const std::optional<JobStatus> status = run_process(restarts_ < faults);
      if (status && status->phase != Phase::stopped) return *status;
    } catch (const JobError&) {
      if (!disk_.has_failed()) throw;
    }
    if (dice_.one_in(2)) disk_.lose_power();
    now_ += dice_.below(10'000) * 1ms;
  }
}

// Limits so small that a few hundred events cross every one of them.
Surroundings Simulation::surroundings(const JobOptions& options) {
  Budget budget(options);
  budget.chunk_bytes = dice_.among({3, 10, 40, 200});
  budget.state = {.memory = dice_.among({0L, 300 * kKiB, kGiB}),
                  .idle = dice_.among<Duration>({300ms, 5min}),
                  .journal_bytes = dice_.among({200L, kMiB}),
                  .stride = dice_.among({2U, 16U, 8192U})};
  return {.disk = &disk_,
          .clock = [this] { return now_; },
          .budget = budget,
          .cold = make_memory_cold_store(disk_),
          .notify = [](std::string_view) {}};
}

std::optional<JobStatus> Simulation::run_process(bool with_faults) {
  enum class Fault : std::uint8_t { none, kill, stop, full_disk };
  const Fault fault =
      with_faults ? dice_.among({Fault::kill, Fault::stop, Fault::full_disk, Fault::full_disk})
                  : Fault::none;
  disk_.fail_after(fault == Fault::full_disk ? std::optional(dice_.below(150)) : std::nullopt);
  const std::int64_t fault_step = dice_.below(2000);

  const JobOptions options{.state_folder = kStateFolder,
                           .threads = dice_.among({1, 2, 3, 7}),
                           .checkpoint_interval = dice_.among<Duration>({10ms, 200ms, 1s})};
  const Graph graph = scenario_.graph(warehouse_, dice_, sabotage_);
  Job job(graph, options, surroundings(options));
  job.start();

  std::vector<Thread> threads{{Job::Role::checkpoint}, {Job::Role::commit}};
  for (int worker = 0; worker < options.threads; ++worker) {
    threads.push_back({Job::Role::work, worker});
  }
  for (std::int64_t steps = 0; !job.over(); ++steps) {
    if (steps == kStepsUntilStuck) throw std::runtime_error("the job is stuck");
    if (steps == fault_step && fault == Fault::kill) return std::nullopt;
    if (steps == fault_step && fault == Fault::stop) job.stop();
    now_ += Duration(dice_.below(dice_.one_in(500) ? 1'000'000 : 1000));
    step(job, threads[dice_.below(std::ssize(threads))]);
  }
  used_disk_tier_ |= job.status().state_on_disk > 0;
  return job.status();
}

void Simulation::step(Job& job, Thread& thread) {
  if (!thread.task) {
    thread.task = job.take(thread.role, [this](std::size_t choices) {
      return static_cast<std::size_t>(dice_.below(static_cast<std::int64_t>(choices)));
    });
    thread.has_run = false;
  } else if (!std::exchange(thread.has_run, true)) {
    thread.task->run(thread.worker);
  } else {
    thread.task->finish();
    thread.task.reset();
  }
}

}  // namespace millrace::simulator
