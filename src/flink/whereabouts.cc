#include "flink/whereabouts.h"

#include "base/text.h"
#include "engine/state_folder.h"
#include "flink/job_folder.h"

namespace millrace::flink {
namespace {

std::optional<News> latest_news(const std::string& state_folder) {
  return StateFolder(local_disk(), state_folder).read_manifest().and_then([&](const auto& stored) {
    return JobFolder(state_folder).submission(stored.run_id).news();
  });
}

}  // namespace

bool is_on_flink(const std::string& state_folder) {
  const JobFolder folder(state_folder);
  if (!local_disk().exists(folder.path())) return false;
  if (folder.has_live_job()) return true;
  const std::optional<Manifest> stored = StateFolder(local_disk(), state_folder).read_manifest();
  return stored && !is_finished(*stored) && folder.holds_state_of(stored->run_id);
}

void take_from_flink(const JobOptions& options) {
  const JobFolder folder(options.state_folder);
  if (folder.has_live_job()) {
    throw PipelineError(
        message("the job in {} is running on Flink. To take it over, and then to stop "
                "or drain it, run it with --runner flink.",
                options.state_folder));
  }
  if (options.fresh) {
    // Its checkpoints stay until the next run, since a sink may yet refuse this one.
    folder.dismiss_jobs();
  } else if (is_on_flink(options.state_folder)) {
    throw PipelineError(message(
        "the state of the job in {} is in Flink's checkpoints. Run it with --runner flink, or "
        "start a new run with --fresh, which forgets the state.",
        options.state_folder));
  } else {
    local_disk().remove(folder.path());
  }
}

void require_clean_stop(const std::string& state_folder) {
  if (!is_on_flink(state_folder)) return;
  if (latest_news(state_folder).value_or(News{}).phase == Phase::stopped) return;
  throw PipelineError(
      message("the job in {} is on Flink, and has not stopped cleanly. Stop it, or run it there "
              "with --catch-up, and then replay.",
              state_folder));
}

void refuse_retry() {
  throw PipelineError(
      "the job is on Flink, where `dead-letters retry` cannot reach its state. Stop it and use "
      "`millrace replay`, which takes the letters' records through the pipeline as it is now.");
}

void refuse_inspection() {
  throw PipelineError(
      "the job is on Flink, where `state` cannot look into it. `millrace status` shows how much "
      "each step holds, and `millrace trace` what became of an event.");
}

std::optional<JobStatus> unattended_status(const std::string& state_folder) {
  if (!JobFolder(state_folder).has_live_job()) return std::nullopt;
  return latest_news(state_folder).transform(&News::status);
}

}  // namespace millrace::flink
