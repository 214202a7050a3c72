#include "cli/job_commands.h"

#include "cli/huge_pages.h"
#include "cli/job_socket.h"
#include "cli/plan_text.h"
#include "cli/preview_job.h"
#include "cli/print.h"
#include "cli/run_flags.h"
#include "cli/run_job.h"
#include "cli/status_json.h"
#include "cli/status_text.h"
#include "engine/local_runner.h"
#include "engine/state_folder.h"
#include "flink/whereabouts.h"
#include "host/log.h"
#include "sql/database.h"

namespace millrace {

Manifest last_checkpoint(const std::string& folder) {
  std::optional<Manifest> manifest = StateFolder(local_disk(), folder).read_manifest();
  if (manifest) return *std::move(manifest);
  throw PipelineError(message(
      "no job is running on {}, and none has left a checkpoint there. Check --state.", folder));
}

namespace {

using Kind = JobRequest::Kind;

JobStatus status_at(const Manifest& checkpoint) {
  const auto& pending = checkpoint.pending;
  return {.phase = checkpoint.ended && pending.empty() ? Phase::finished : Phase::stopped,
          .ledger = checkpoint.ledger,
          .checkpointed = checkpoint.epoch,
          .committed = pending.empty() ? checkpoint.epoch : pending.front().epoch - 1};
}

ReadyJob stopped_job(const JobDefinition& definition, const Arguments& arguments) {
  if (definition.build) return {definition, arguments};
  throw PipelineError(
      "the job is not running, so this needs its pipeline. Add --pipeline FILE, and the --var "
      "flags that it ran with.");
}

Exit run(const JobDefinition& definition, const Arguments& arguments) {
  if (arguments.has("--preview")) return preview_job(definition, arguments);
  use_huge_pages(true);
  const sql::HeadStart for_a_new_warehouse;
  return run_job({definition, arguments}, RunMode::run);
}

Exit check(const JobDefinition& definition, const Arguments& arguments) {
  print(plan_text(ReadyJob(definition, arguments).graph));
  return Exit::done;
}

Exit status(const JobDefinition& definition, const Arguments& arguments) {
  const bool as_json = arguments.choice("--format") == "json";
  const std::string folder = state_folder_of(arguments, definition.name);
  if (!ask_job(folder, {as_json ? Kind::report : Kind::status})) {
    const std::optional<JobStatus> on_flink = flink::unattended_status(folder);
    print((as_json ? report_json : status_text)(on_flink ? *on_flink
                                                         : status_at(last_checkpoint(folder))));
  }
  return Exit::done;
}

Exit drain(const JobDefinition& definition, const Arguments& arguments) {
  const std::string folder = state_folder_of(arguments, definition.name);
  if (ask_job(folder, {Kind::drain})) return Exit::done;
  const Manifest checkpoint = last_checkpoint(folder);
  if (const JobStatus last = status_at(checkpoint); last.phase == Phase::finished) {
    print(status_text(last));
    return Exit::done;
  }
  // Had its input changed, this would begin a new run and end it empty, truncating its tables.
  if (checkpoint.bounded) {
    throw PipelineError(
        message("the job in {} is bounded and not running. To end it, run it again.", folder));
  }
  return run_job(stopped_job(definition, arguments), RunMode::drain);
}

Exit state(const JobDefinition& definition, const Arguments& arguments) {
  JobRequest request{.kind = Kind::state, .step = arguments.text("STEP")};
  if (arguments.has("KEY")) request.key = arguments.text("KEY");
  const std::string folder = state_folder_of(arguments, definition.name);
  if (ask_job(folder, request)) return Exit::done;
  if (last_checkpoint(folder).ended) {
    notice("The job has finished, so it holds no state.");
    return Exit::done;
  }
  if (flink::is_on_flink(folder)) flink::refuse_inspection();
  const ReadyJob job = stopped_job(definition, arguments);
  LocalRunner runner(job.graph, job.options);
  send_state(runner, request, print);
  return Exit::done;
}

}  // namespace

Command job_command(Command command, const std::vector<Parameter>& flags, DefineJob define,
                    Exit (*act)(const JobDefinition&, const Arguments&)) {
  command.parameters.append_range(flags);
  command.run = [define = std::move(define), act](const Arguments& arguments) {
    const JobDefinition definition = define(arguments);
    try {
      return act(definition, arguments);
    } catch (const PipelineError& error) {
      definition.locate(error);
      throw;
    }
  };
  return command;
}

Command run_command(std::vector<Parameter> parameters, DefineJob define) {
  parameters.push_back(preview_flag());
  return job_command({"run", "Run a pipeline, or resume it", std::move(parameters)}, run_flags(),
                     std::move(define), run);
}

Command check_command(std::vector<Parameter> parameters, DefineJob define) {
  return job_command({"check", "Check a pipeline, and print its plan", std::move(parameters)},
                     {state_flag()}, std::move(define), check);
}

Command status_command(std::vector<Parameter> parameters, DefineJob define) {
  return job_command({"status", "Show what a job is doing, and its ledger", std::move(parameters)},
                     {state_flag(), with_choices({"--format", "FORMAT", "table (default) or json"},
                                                 {"table", "json"})},
                     std::move(define), status);
}

Command drain_command(std::vector<Parameter> parameters, DefineJob define) {
  return job_command({"drain", "Close a job's windows and end it for good", std::move(parameters)},
                     {state_flag()}, std::move(define), drain);
}

Command state_command(std::vector<Parameter> parameters, DefineJob define) {
  return job_command({"state", "Show a step's state and timers as JSON", std::move(parameters)},
                     {{"STEP", "", "The step's name in the ledger", Parameter::Count::required},
                      {"KEY", "", "Only this key: its values with commas between, or JSON"},
                      state_flag()},
                     std::move(define), state);
}

}  // namespace millrace
