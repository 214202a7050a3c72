#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace millrace {

/// A flag of a program's own, beside the run flags.
struct ProgramFlag {
  /// Without the dashes: "num-events".
  std::string name;
  std::string help;
  /// What `--help` calls its value: "FILE". Empty for a switch, whose value is "true" if given.
  std::string value_name = "TEXT";
  std::optional<std::string> default_value;
  bool required = false;
};

/// By name, each flag that was given or has a default.
using FlagValues = std::map<std::string, std::string>;

/// A program with one pipeline built in.
struct Program {
  /// The job's name, so its state is in `.millrace/<name>` by default. If empty, the executable's.
  std::string name;
  /// For `--help`.
  std::string summary;
  /// Their values are part of what makes a bounded job the same job.
  std::vector<ProgramFlag> flags;
  /// Called at most once, and may throw PipelineError. Unless it calls
  /// Graph::write_dead_letters(), the letters go to the state folder.
  std::function<Graph(const FlagValues&)> build;
};

/// The whole of a main(): `NAME [flags]` runs or resumes the job and prints the ledger, and
/// `NAME check`, `NAME status` and the other commands on a job do as they do in `millrace`. It
/// reports every error itself, and returns the exit status.
int run_program(const Program& program, int argc, const char* const* argv);

}  // namespace millrace
