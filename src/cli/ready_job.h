#pragma once

#include <optional>
#include <string>

#include "cli/job_commands.h"
#include "engine/job_options.h"
#include "flink/flink_options.h"
#include "ui/ui.h"

namespace millrace {

/// A job that is built and checked, and has touched nothing yet.
struct ReadyJob {
  /// Throws PipelineError.
  ReadyJob(const JobDefinition& definition, const Arguments& arguments);

  std::string name;
  JobOptions options;
  std::optional<flink::FlinkOptions> flink;
  Graph graph;
  /// The folder that takes the dead letters, unless the pipeline says where they go.
  std::optional<std::string> letter_store;
  std::optional<std::string> report_path;
  std::optional<UiAddress> ui;
  /// The folder of its sources' archives.
  std::string archive;
};

/// For a command that must not read the job's input: a source that would infer its schema from
/// standard input finds the start of its archive there.
ReadyJob job_without_input(const JobDefinition& definition, const Arguments& arguments);

}  // namespace millrace
