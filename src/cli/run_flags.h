#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"
#include "engine/job_options.h"
#include "flink/flink_options.h"

namespace millrace {

/// The flags with which any program runs a job.
std::vector<Parameter> run_flags();
/// Those of them that say where the job is and what it may use.
std::vector<Parameter> resource_flags();
/// The one of them that every command on a job takes.
Parameter state_flag();

/// Where jobs keep their state unless `--state` says otherwise, each in a folder of its name.
inline constexpr std::string_view kDefaultStateRoot = ".millrace";
std::string state_folder_of(const Arguments& arguments, const std::string& job_name);

/// Everything but the identity. Throws PipelineError.
JobOptions job_options_of(const Arguments& arguments, const std::string& job_name);
/// Nothing if the job is to run here. Otherwise it gives `options` the defaults that suit Flink.
std::optional<flink::FlinkOptions> flink_options_of(const Arguments& arguments,
                                                    const std::string& job_name,
                                                    JobOptions& options);

}  // namespace millrace
