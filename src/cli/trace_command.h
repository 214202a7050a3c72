#pragma once

#include "cli/job_commands.h"

namespace millrace {

/// See run_command() for the parameters.
Command trace_command(std::vector<Parameter> parameters, DefineJob define);

}  // namespace millrace
