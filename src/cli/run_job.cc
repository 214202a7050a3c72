#include "cli/run_job.h"

#include <chrono>

#include <arrow/io/interfaces.h>

#include "base/units.h"
#include "cli/attendant.h"
#include "cli/job_socket.h"
#include "cli/memory_watch.h"
#include "cli/status_json.h"
#include "cli/status_text.h"
#include "engine/local_runner.h"
#include "flink/flink_runner.h"
#include "flink/whereabouts.h"
#include "flink/worker.h"
#include "host/connector.h"
#include "host/disk.h"
#include "host/json_log.h"
#include "host/log.h"
#include "host/status.h"

namespace millrace {
namespace {

void write_report(const std::string& path, const JobStatus& status) {
  const auto file = local_disk().create(path);
  must(file->Write(report_json(status)));
  must(file->Close());
}

std::unique_ptr<Ui> serve_ui(const ReadyJob& job, Runner& runner) {
  if (!job.ui) return nullptr;
  auto& local = dynamic_cast<LocalRunner&>(runner);
  auto ui =
      load_connector<UiModule>("ui").serve(*job.ui, {job.name, job.graph, job.options, local});
  notice(message("The job's page is at {}", ui->url()));
  return ui;
}

std::string format_seconds(std::chrono::nanoseconds elapsed) {
  const std::int64_t hundredths = elapsed / std::chrono::milliseconds(10);
  return message("{}.{}{} s", format_count(hundredths / 100), hundredths / 10 % 10,
                 hundredths % 10);
}

std::string outcome(const ReadyJob& job, const JobStatus& status,
                    std::chrono::nanoseconds elapsed) {
  const std::string totals = totals_text(status.ledger);
  if (job.options.replay != nullptr && status.waiting_for.empty()) {
    return message("Replayed in {}: {}.{}", format_seconds(elapsed), totals,
                   status.phase == Phase::stopped ? " Run the job to carry on from there." : "");
  }
  if (status.phase == Phase::already_finished) {
    return message("Already finished, so nothing changed: {}. To run it again, add --fresh.",
                   totals);
  }
  const std::string since = status.resumed
                                ? message(" Resumed, and read {} in this run.",
                                          count_of(status.ledger.read_this_run, "record"))
                                : "";
  if (status.phase == Phase::finished) {
    return message("Finished in {}: {}.{}", format_seconds(elapsed), totals, since);
  }
  return message("Stopped after {}: {}.{} The same command carries on.", format_seconds(elapsed),
                 totals, since);
}

Exit exit_status(const ReadyJob& job, const JobStatus& status) {
  if (status.phase == Phase::stopped && !status.waiting_for.empty()) {
    throw JobError(message("the job stopped while it was waiting: {}", status.waiting_for));
  }
  if (status.phase == Phase::stopped && job.graph.bounded()) return Exit::failed;
  const std::int64_t letters = status.ledger.lines.back().account.in;
  if (!job.letter_store || letters == 0) return Exit::done;
  notice(
      message("The pipeline has no `dead_letters` sink, so {} went to {}. To see why, use "
              "`dead-letters list`.",
              count_of(letters, "dead letter"), *job.letter_store));
  return Exit::stray_dead_letters;
}

std::unique_ptr<Runner> make_runner(const ReadyJob& job) {
  if (job.flink) return std::make_unique<flink::FlinkRunner>(job.graph, job.options, *job.flink);
  auto runner = std::make_unique<LocalRunner>(job.graph, job.options);
  flink::take_from_flink(job.options);
  return runner;
}

}  // namespace

Exit run_job(const ReadyJob& job, RunMode mode) {
  const MemoryWatch memory(job.options.memory);
  if (job.flink && flink::is_worker()) {
    flink::run_worker(job.graph, job.options, job.flink->parallelism);
    return Exit::done;
  }
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Runner> owned = make_runner(job);
  Runner& runner = *owned;
  if (mode == RunMode::drain) runner.drain();
  const JobStatus status = [&] {
    const Attendant attendant(runner);
    JobSocket socket(runner, job);
    const std::unique_ptr<Ui> ui = serve_ui(job, runner);
    JobStatus last = runner.run();
    if (job.report_path) write_report(*job.report_path, last);
    socket.job_ended(last);
    return last;
  }();
  const std::string ending = outcome(job, status, std::chrono::steady_clock::now() - start);
  logs_json() ? notice_with_report(ending, report_json(status))
              : notice(message("{}\n{}", ledger_text(status.ledger), ending));
  return exit_status(job, status);
}

}  // namespace millrace
