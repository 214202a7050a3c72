#include "cli/millrace_command.h"

#include "cli/beam_flags.h"
#include "cli/completions_command.h"
#include "cli/generate_command.h"
#include "cli/init_command.h"
#include "cli/job_commands.h"
#include "cli/letters_command.h"
#include "cli/replay_command.h"
#include "cli/run_flags.h"
#include "cli/run_tests.h"
#include "cli/sql_command.h"
#include "cli/steps_command.h"
#include "cli/trace_command.h"
#include "host/disk.h"
#include "yaml/parse_yaml.h"
#include "yaml/pipeline_file.h"
#include "yaml/templates.h"

namespace millrace {
namespace {

VariableValues variables_of(const Arguments& arguments) {
  VariableValues values =
      arguments.parsed("--jinja-variables", variables_in_json).value_or(VariableValues{});
  for (const std::string& assignment : arguments.texts("--var")) {
    const std::size_t equals = assignment.find('=');
    // The text is not quoted back, as it may be a secret.
    if (equals == 0 || equals == std::string::npos) throw PipelineError("--var takes NAME=VALUE.");
    values[assignment.substr(0, equals)] = {assignment.substr(equals + 1)};
  }
  return values;
}

std::vector<Parameter> with_pipeline_flags(Parameter file) {
  return {
      std::move(file),
      {"--var", "NAME=VALUE", "The value of {{ NAME }} in the pipeline",
       Parameter::Count::repeated},
      {"--yaml-pipeline", "TEXT", "The pipeline itself, which is then not read from its file"},
      {"--jinja-variables", "JSON", "Several variables, as an object"},
      {"--job-name", "NAME", "Names the job, and so its state folder (default: the file's name)"},
      {"--project", "ID", "The Google Cloud project of tables that name none"}};
}

PipelineFile load_pipeline(const std::string& path, const Arguments& arguments) {
  const auto option = [&](const std::string& flag) {
    return arguments.has(flag) ? Config::of_text(arguments.text(flag), flag) : Config();
  };
  auto text = arguments.has("--yaml-pipeline")
                  ? yaml_text_of(path, arguments.text("--yaml-pipeline"))
                  : read_yaml_text(path);
  PipelineFile file(std::move(text), variables_of(arguments),
                    {option("--job-name"), option("--project")});
  file.refuse_unused_variables();
  return file;
}

/// The name of the one job that has run in this folder.
std::string only_job() {
  const std::vector<std::string> jobs = local_disk().list(std::string(kDefaultStateRoot));
  if (jobs.size() == 1) return jobs.front();
  throw PipelineError(message(
      "{}. Name the job with --pipeline FILE or --state DIR.",
      jobs.empty() ? "no job has its state in this folder"
                   : message("several jobs have state in {}: {}", kDefaultStateRoot, join(jobs))));
}

JobDefinition define_job(const Catalogue& catalogue, const Arguments& arguments) {
  for (const char* parameter : {"PIPELINE", "--pipeline"}) {
    if (!arguments.has(parameter)) continue;
    const PipelineFile file = load_pipeline(arguments.text(parameter), arguments);
    return {.name = file.job_name(),
            .build =
                [file, &catalogue] {
                  return JobDefinition::Built{file.build(catalogue), file.identity(catalogue)};
                },
            .locate = std::bind_front(&PipelineFile::locate, file),
            .archive = file.archive()};
  }
  if (arguments.has("--job-name")) return {.name = arguments.text("--job-name")};
  return {.name = arguments.has("--state") ? "" : only_job()};
}

Command test_command(std::vector<Parameter> parameters, const Catalogue& catalogue) {
  parameters.push_back(
      {"--test-suite", "FILE", "A file of `tests:` to run in place of the pipeline's own"});
  return {"test", "Run a pipeline's tests", std::move(parameters),
          [&catalogue](const Arguments& arguments) {
            const PipelineFile file = load_pipeline(arguments.text("PIPELINE"), arguments);
            const auto suite = arguments.parsed("--test-suite", read_yaml_text);
            return run_tests(file, suite ? parse_plain_yaml(*suite) : file.root(), catalogue);
          }};
}

}  // namespace

int run_millrace(const Catalogue& catalogue, int argc, const char* const* argv) {
  std::vector<std::string> words;
  const int refused = exit_status_of([&] {
    words = translate_beam_flags({argv + 1, argv + argc});
    return Exit::done;
  });
  if (refused != 0) return refused;
  std::vector<const char*> line{argv[0]};
  for (const std::string& word : words) line.push_back(word.c_str());

  const std::vector<Parameter> pipeline =
      with_pipeline_flags({"PIPELINE", "", "A Beam YAML file", Parameter::Count::required});
  const std::vector<Parameter> any_job = with_pipeline_flags(
      {"--pipeline", "FILE", "The job's pipeline (default: the one job that has run here)"});
  const DefineJob define = std::bind_front(define_job, std::cref(catalogue));
  std::vector<Command> commands{init_command(),
                                run_command(pipeline, define),
                                check_command(pipeline, define),
                                test_command(pipeline, catalogue),
                                sql_command(),
                                status_command(any_job, define),
                                drain_command(any_job, define),
                                state_command(any_job, define),
                                dead_letters_command(pipeline, define),
                                trace_command(pipeline, define),
                                replay_command(pipeline, define),
                                steps_command(catalogue),
                                generate_command()};
  commands.push_back(completions_command(commands));
  return run_command_line(
      {"millrace", "Takes events to warehouse tables exactly once, with Apache Beam's model."},
      commands, static_cast<int>(line.size()), line.data());
}

}  // namespace millrace
