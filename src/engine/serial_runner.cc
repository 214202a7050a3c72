#include "engine/serial_runner.h"

#include <arrow/util/io_util.h>

#include "engine/job.h"
#include "host/status.h"

namespace millrace {

JobStatus run_serially(const Graph& graph, const Clock& clock) {
  const auto scratch = must(arrow::internal::TemporaryDir::Make("millrace-"));
  const JobOptions options{.state_folder = scratch->path().ToString(), .keep_going = true};
  Budget budget(options);
  budget.rounds = 1;
  Job job(graph, options,
          {.disk = &local_disk(), .clock = clock, .budget = budget, .longest_nap = Duration{0}});
  job.start();
  while (!job.over()) {
    for (const auto role : {Job::Role::commit, Job::Role::checkpoint, Job::Role::work}) {
      if (const auto task = job.take(role, [](std::size_t) { return 0; })) {
        task->run(0);
        task->finish();
      }
    }
    if (!job.waiting_for().empty()) throw JobError(job.waiting_for());
  }
  return job.status();
}

}  // namespace millrace
