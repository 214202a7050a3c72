#include "replay/leftovers.h"

#include <algorithm>

#include "base/text.h"
#include "engine/local_runner.h"
#include "engine/resume.h"
#include "engine/state_folder.h"
#include "graph/recording.h"
#include "graph/rewritable.h"
#include "graph/step_facts.h"

namespace millrace {
namespace {

/// An archive takes the same rows whatever the pipeline has become.
void commit_to_archives(const Graph& graph, const StateFolder& folder, const Manifest& stored) {
  for (const Step& step : graph.steps()) {
    auto* archive = sink_as<Recorder>(step);
    if (archive == nullptr) continue;
    SinkContext context{.disk = &local_disk(),
                        .step = step.name,
                        .staging = folder.staging_path(stored.run_id, step.name),
                        .committed = stored.epoch};
    std::ranges::copy_if(stored.pending, std::back_inserter(context.pending),
                         [&](const Committable& pending) { return pending.step == step.name; });
    if (context.pending.empty() || stored.sinks.at(step.name).target != archive->describe())
      continue;
    archive->open(context);
    archive->destination().commit(context.pending);
  }
}

bool has_rows_at_stake(const Graph& graph, const Manifest& stored, Window range) {
  return std::ranges::any_of(stored.pending, [&](const Committable& pending) {
    const auto step = std::ranges::find(graph.steps(), pending.step, &Step::name);
    if (step == graph.steps().end()) return true;
    if (sink_as<Recorder>(*step) != nullptr) return false;
    return range != kGlobalWindow || sink_as<RewritableSink>(*step) == nullptr;
  });
}

bool can_resume(const Graph& graph, const JobOptions& options, const Manifest& stored) try {
  return starting_manifest(graph, options, list_inputs(graph), stored).run_id == stored.run_id;
} catch (const PipelineError&) {
  return false;
}

}  // namespace

Manifest finish_commits(const Graph& graph, const JobOptions& options, Window range) {
  // It holds the lock on the state folder.
  LocalRunner runner(graph, options);
  const StateFolder folder(local_disk(), options.state_folder);
  Manifest stored = folder.read_manifest().value_or(Manifest{});
  if (!has_rows_at_stake(graph, stored, range)) {
    commit_to_archives(graph, folder, stored);
    return stored;
  }
  if (can_resume(graph, options, stored)) {
    runner.stop();
    const JobStatus status = runner.run();
    if (status.waiting_for.empty()) return folder.read_manifest().value_or(stored);
    throw JobError(message("the job has rows to commit first: {}", status.waiting_for));
  }
  throw PipelineError(
      message("the job in {} did not stop cleanly, and has rows to commit that this replay would "
              "not write. Run it once as it was, with --catch-up.",
              options.state_folder));
}

void discard_staged_rows(const std::string& state_folder, const Manifest& unwritten) {
  const StateFolder folder(local_disk(), state_folder);
  local_disk().remove(folder_of(folder.staging_path(unwritten.run_id, "")));
}

}  // namespace millrace
