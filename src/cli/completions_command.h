#pragma once

#include <vector>

#include "cli/command_line.h"

namespace millrace {

/// Completes `commands`, which must outlive it and may include it. Each shell's script only asks
/// the program, so it never falls out of date.
Command completions_command(const std::vector<Command>& commands);

}  // namespace millrace
