#pragma once

#include "cli/job_commands.h"
#include "replay/chosen_files.h"

namespace millrace {

Parameter runs_flag();
Runs runs_of(const Arguments& arguments);

Command replay_command(std::vector<Parameter> parameters, DefineJob define);

}  // namespace millrace
