#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "yaml/config.h"

namespace millrace {

/// `job_name`, `jobName` and `job-name` all give "jobname".
std::string plain_spelling(std::string_view option);

/// One of Beam's pipeline options that has no effect here.
struct IdleOption {
  std::string_view why;
  /// As a flag, it needs no value.
  bool is_switch = false;
};
std::optional<IdleOption> find_idle_option(std::string_view name);

/// `local` or `flink`, for the name of one of Beam's runners. Other names come back as they are.
/// Throws PipelineError for a runner that Millrace lacks.
std::string runner_for(const std::string& name);

/// The pipeline options that do have an effect.
struct PipelineOptions {
  Config job_name;
  /// For each step that takes a `project` and names none.
  Config project;

  /// Reads a file's `options`. It notes those that have no effect, and refuses unknown ones.
  static PipelineOptions in(const Config& options);
};

}  // namespace millrace
