#include "yaml/pipeline_file.h"

#include "base/text.h"
#include "data/dead_letters.h"
#include "data/json_text.h"
#include "host/disk.h"
#include "yaml/assembler.h"
#include "yaml/named_files.h"
#include "yaml/parse_yaml.h"
#include "yaml/python_steps.h"
#include "yaml/templates.h"

namespace millrace {
namespace {

void add_dead_letter_sink(const Config& spec, const Config& project, const Catalogue& catalogue,
                          Graph& graph) {
  spec.allow_keys({"type", "config"});
  const StepType& type = catalogue.at(spec["type"]);
  if (!type.is_sink()) {
    spec["type"].fail(
        message("`dead_letters` must be a sink, such as WriteToDuckDB. {} is not one.", type.name));
  }
  const StepSpec step{.name = "dead_letters",
                      .config = with_project(spec["config"], type, project),
                      .inputs = {{.schema = dead_letter_schema(), .bounded = graph.bounded()}},
                      .input_names = {"input"}};
  type.check(step.config);
  step.config.blame([&] {
    graph.write_dead_letters(type.name, std::get<StepType::BuildSink>(type.build)(step));
  });
}

}  // namespace

PipelineFile::PipelineFile(std::shared_ptr<const YamlText> text, const VariableValues& values,
                           const PipelineOptions& flags)
    : path_(text->path), text_(std::move(text)), variables_(values) {
  if (is_template(text_->content, values)) {
    Rendered rendered = render_template(*text_, folder_of(path_), values, "Add --var {}=...");
    for (const std::string& name : rendered.unused) note_unused_variable(path_, name);
    text_ = std::move(rendered.text);
    variables_ = std::move(rendered.variables);
  }
  root_ = parse_yaml(text_, variables_);
  if (root_.is_map()) {
    root_.allow_keys({"pipeline", "dead_letters", "archive", "options", "providers", "tests"});
  }
  if (!root_.is_map() || !root_["pipeline"]) {
    root_.fail("there is no pipeline here. A file has `pipeline:`, with `transforms:` under it.");
  }
  options_ = PipelineOptions::in(root_["options"]);
  if (flags.job_name) options_.job_name = flags.job_name;
  if (flags.project) options_.project = flags.project;
  providers_ = Providers(root_["providers"], path_);
}

std::string PipelineFile::job_name() const {
  if (const Config name = options_.job_name) {
    const std::string text = name.text();
    if (text.empty() || text.starts_with('.') || text.contains('/')) {
      name.fail("`job_name` names a folder, so it cannot be empty, start with `.` or hold `/`.");
    }
    return text;
  }
  const std::string file = path_.substr(path_.rfind('/') + 1);
  const std::size_t dot = file.rfind('.');
  return dot == 0 ? file : file.substr(0, dot);
}

std::string PipelineFile::identity(const Catalogue& catalogue) const {
  return root_["pipeline"].json() + root_["dead_letters"].json() + providers_.identity() +
         options_.project.text_or("") + contents_of_named_files(*outline(catalogue));
}

std::unique_ptr<Outline> PipelineFile::outline(const Catalogue& catalogue) const {
  auto root = Outline::of_pipeline(root_["pipeline"], catalogue, providers_, options_.project);
  if (has_python(*root)) keep_times_as_text(*root);
  return root;
}

ArchiveOptions PipelineFile::archive() const {
  const Config archive = root_["archive"];
  if (archive.is_scalar()) return {.enabled = archive.flag()};
  archive.allow_keys({"path", "retention"});
  return {.path = archive["path"].text_or(""),
          .retention = archive["retention"].maybe(&Config::duration)};
}

Graph PipelineFile::build(const Catalogue& catalogue) const {
  variables_.refuse_unset(*text_);
  Graph graph;
  Assembler(catalogue, graph).build_all(*outline(catalogue));
  if (const Config sink = root_["dead_letters"]) {
    add_dead_letter_sink(sink, options_.project, catalogue, graph);
  }
  return graph;
}

void PipelineFile::locate(const PipelineError& error) const {
  if (error.culprit().empty()) return;
  std::string culprit;
  write_json_string(error.culprit(), culprit);
  for (const Config& part : {root_["pipeline"], root_["dead_letters"]}) {
    if (part.json().contains(culprit)) part.fail(error.what(), error.culprit());
  }
}

}  // namespace millrace
