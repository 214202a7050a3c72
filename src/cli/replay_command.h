#pragma once

#include "cli/job_commands.h"

namespace millrace {

Command replay_command(std::vector<Parameter> parameters, DefineJob define);

}  // namespace millrace
