#include "cli/replay_command.h"

#include <algorithm>

#include "base/units.h"
#include "cli/print.h"
#include "cli/run_flags.h"
#include "cli/run_job.h"
#include "cli/status_text.h"
#include "cli/text_table.h"
#include "engine/local_runner.h"
#include "flink/whereabouts.h"
#include "formats/times.h"
#include "graph/step_facts.h"
#include "host/log.h"
#include "io/archive/archive.h"
#include "replay/leftovers.h"
#include "replay/rebuild.h"

namespace millrace {
namespace {

Timestamp parse_bound(std::string_view text) {
  if (const Parsed<Timestamp> time = TimeParser({}).timestamp(text)) return *time;
  throw PipelineError(
      message("`{}` is not a time. Write 2026-03-20, or 2026-03-20T10:00:00+01:00.", text));
}

RebuildOptions rebuild_options_of(const Arguments& arguments) {
  RebuildOptions options{
      .range = {arguments.parsed("--from", parse_bound).value_or(kBeginningOfTime),
                arguments.parsed("--to", parse_bound).value_or(kEndOfTime)},
      .dry_run = arguments.has("--dry-run")};
  if (options.range.start >= options.range.end)
    throw PipelineError("--from must come before --to.");
  options.runs = runs_of(arguments);
  return options;
}

void print_differences(const Graph& graph, const Manifest& unwritten) {
  TextTable table(
      {{"sink"}, {"written", true}, {"added", true}, {"changed", true}, {"removed", true}});
  for (std::size_t id = 0; id < graph.steps().size(); ++id) {
    const Step& step = graph.steps()[id];
    auto* sink = sink_as<RewritableSink>(step);
    if (sink == nullptr) continue;
    const std::optional<Difference> difference = sink->preview(unwritten.pending);
    const auto cell = [&](std::int64_t Difference::* count) {
      return difference ? format_count((*difference).*count) : "?";
    };
    table.add_row({step.name, format_count(unwritten.ledger.lines[id].account.verdicts.accepted),
                   cell(&Difference::added), cell(&Difference::changed),
                   cell(&Difference::removed)});
  }
  print(table.take_lines());
}

Exit replay(const JobDefinition& definition, const Arguments& arguments) {
  RebuildOptions options = rebuild_options_of(arguments);
  if (arguments.text_if_any("--runner") == "flink") {
    throw PipelineError(
        "`replay` runs on this machine, even for a job on Flink. Leave out --runner flink, and "
        "afterwards `run` with it moves the job back.");
  }
  const std::string state_folder = state_folder_of(arguments, definition.name);
  flink::require_clean_stop(state_folder);
  options.archive = archive_root(definition.archive, state_folder, definition.name);

  // Sources and sinks are opened only once, so this has a graph of its own.
  stand_in_for_standard_input(options.archive);
  const Manifest stored = [&] {
    const ReadyJob earlier(definition, arguments);
    return finish_commits(earlier.graph, earlier.options, options.range);
  }();

  ReadyJob job(definition, arguments);
  Rebuild rebuild(job.graph, options, stored);
  for (const std::string& remark : rebuild.remarks()) notice(remark);
  job.options.replay = &rebuild;
  job.options.fresh = job.options.catch_up = true;
  try {
    return run_job(job,
                   rebuild.ends_job() && !rebuild.is_bounded() ? RunMode::drain : RunMode::run);
  } catch (const DryRunEnded& dry_run) {
    print_differences(job.graph, dry_run.checkpoint);
    discard_staged_rows(state_folder, dry_run.checkpoint);
    notice(message("A dry run, so nothing changed: {}.", totals_text(dry_run.checkpoint.ledger)));
    return Exit::done;
  }
}

}  // namespace

Parameter runs_flag() {
  return with_choices(
      {"--runs", "WHICH", "If the archive holds several runs of the job: last or all"},
      {"last", "all"});
}

Runs runs_of(const Arguments& arguments) {
  if (!arguments.has("--runs")) return Runs::unsaid;
  return arguments.choice("--runs") == "all" ? Runs::all : Runs::last;
}

Command replay_command(std::vector<Parameter> parameters, DefineJob define) {
  std::vector<Parameter> flags{
      {"--from", "TIME", "Replace only the rows from this event time on"},
      {"--to", "TIME", "Replace only the rows before this event time"},
      {"--dry-run", "", "Count the rows that would be added, changed and removed"},
      runs_flag()};
  const std::vector<std::string> unfit{"--catch-up", "--fresh", "--checkpoint-interval"};
  std::ranges::copy_if(run_flags(), std::back_inserter(flags), [&](const Parameter& flag) {
    return !std::ranges::contains(unfit, flag.name);
  });
  return job_command({"replay", "Run a pipeline over its raw events, and replace its tables",
                      std::move(parameters)},
                     flags, std::move(define), replay);
}

}  // namespace millrace
