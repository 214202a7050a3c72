#include "cli/ready_job.h"

#include "base/text.h"
#include "cli/run_flags.h"
#include "data/dead_letters.h"
#include "flink/worker.h"
#include "graph/step_facts.h"
#include "host/connector.h"
#include "host/disk.h"
#include "host/json_log.h"
#include "io/archive/archive.h"
#include "io/files/file_sink.h"

namespace millrace {
namespace {

std::string check_report_path(const std::string& path) {
  if (!path.empty() && local_disk().exists(folder_of(path))) return path;
  throw PipelineError(message("cannot write `{}`, as there is no such folder.", path));
}

UiAddress parse_ui_address(const std::string& written) {
  return load_connector<UiModule>("ui").address(written);
}

}  // namespace

ReadyJob::ReadyJob(const JobDefinition& definition, const Arguments& arguments)
    : name(definition.name),
      options(job_options_of(arguments, definition.name)),
      flink(flink_options_of(arguments, definition.name, options)),
      ui(arguments.parsed("--ui", parse_ui_address)) {
  if (flink::is_worker()) {
    // The command hears what its workers say, and logs that in its own format.
    log_as_json(false);
  } else {
    report_path = arguments.parsed("--report", check_report_path);
  }
  JobDefinition::Built built = definition.build();
  graph = std::move(built.graph);
  options.identity = std::move(built.identity);
  if (graph.steps().empty()) throw PipelineError("the pipeline has no steps.");
  archive = archive_root(definition.archive, options.state_folder, definition.name);
  if (definition.archive.enabled) add_archives(graph, archive, definition.archive.retention);
  if (is_letter_sink(graph.steps().back())) return;
  letter_store = options.state_folder + "/dead_letters";
  graph.write_dead_letters(
      "WriteToParquet",
      make_file_sink({.path = *letter_store + "/", .encoding = {.format = OutputFormat::parquet}},
                     dead_letter_schema()));
}

ReadyJob job_without_input(const JobDefinition& definition, const Arguments& arguments) {
  if (definition.archive.enabled) {
    stand_in_for_standard_input(archive_root(
        definition.archive, state_folder_of(arguments, definition.name), definition.name));
  }
  return {definition, arguments};
}

}  // namespace millrace
