#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "engine/manifest.h"
#include "graph/graph.h"
#include "io/archive/archive_options.h"

namespace millrace {

/// How a program's arguments say which job they are about.
struct JobDefinition {
  struct Built {
    /// Without a sink for dead letters, they go to the state folder.
    Graph graph;
    /// See JobOptions::identity.
    std::string identity;
  };

  std::string name;
  /// Empty if the arguments name no pipeline, so that only a running job can answer.
  std::function<Built()> build;
  /// May throw a refusal again, with the place in the pipeline's file.
  std::function<void(const PipelineError&)> locate = [](const PipelineError&) {};
  ArchiveOptions archive;
};

// The commands that every program has. Each takes the program's own parameters, which `define`
// reads, and adds its flags to them.

using DefineJob = std::function<JobDefinition(const Arguments&)>;

/// One of them: `command` with `flags` added, which calls `act` and places its refusals.
Command job_command(Command command, const std::vector<Parameter>& flags, DefineJob define,
                    Exit (*act)(const JobDefinition&, const Arguments&));

/// Throws PipelineError if there is none.
Manifest last_checkpoint(const std::string& folder);

Command run_command(std::vector<Parameter> parameters, DefineJob define);
Command check_command(std::vector<Parameter> parameters, DefineJob define);
Command status_command(std::vector<Parameter> parameters, DefineJob define);
Command drain_command(std::vector<Parameter> parameters, DefineJob define);
Command state_command(std::vector<Parameter> parameters, DefineJob define);

}  // namespace millrace
