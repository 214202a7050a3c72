#pragma once

#include "cli/command_line.h"

namespace millrace {

Command init_command();

}  // namespace millrace
