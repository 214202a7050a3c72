#include "cli/program.h"

#include "cli/job_commands.h"
#include "cli/letters_command.h"
#include "cli/replay_command.h"
#include "cli/trace_command.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

std::string dashed(const ProgramFlag& flag) { return "--" + flag.name; }

/// None is required here, since a command that only asks a running job needs none.
std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  for (const ProgramFlag& flag : program.flags) {
    const std::string remark = flag.default_value ? message(" (default: {})", *flag.default_value)
                               : flag.required    ? " (required)"
                                                  : "";
    parameters.push_back({dashed(flag), flag.value_name, flag.help + remark});
  }
  return parameters;
}

JobDefinition::Built build(const Program& program, const Arguments& arguments) {
  FlagValues values;
  for (const ProgramFlag& flag : program.flags) {
    if (arguments.has(dashed(flag))) {
      values[flag.name] = flag.value_name.empty() ? "true" : arguments.text(dashed(flag));
    } else if (flag.default_value) {
      values[flag.name] = *flag.default_value;
    } else if (flag.required) {
      throw PipelineError(message("{} is required: {}", dashed(flag), flag.help));
    }
  }
  std::string identity;
  for (const auto& [name, value] : values) {
    ByteWriter(identity).text(name);
    ByteWriter(identity).text(value);
  }
  return {program.build(values), std::move(identity)};
}

}  // namespace

int run_program(const Program& program, int argc, const char* const* argv) {
  const std::string_view called = argv[0];
  const std::string executable(called.substr(called.rfind('/') + 1));
  const DefineJob define = [&](const Arguments& arguments) {
    return JobDefinition{.name = program.name.empty() ? executable : program.name,
                         .build = [&] { return build(program, arguments); }};
  };
  const std::vector<Parameter> parameters = parameters_of(program);
  Command main = run_command(parameters, define);
  main.name = executable;
  main.summary = program.summary;
  return run_command_line(
      main,
      {run_command(parameters, define), check_command(parameters, define),
       status_command(parameters, define), drain_command(parameters, define),
       state_command(parameters, define), dead_letters_command(parameters, define),
       trace_command(parameters, define), replay_command(parameters, define)},
      argc, argv);
}

}  // namespace millrace
