#pragma once

#include "cli/job_commands.h"

namespace millrace {

/// `dead-letters list` and `dead-letters retry`. See run_command() for the parameters.
Command dead_letters_command(const std::vector<Parameter>& parameters, DefineJob define);

}  // namespace millrace
