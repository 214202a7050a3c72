#pragma once

#include "cli/command_line.h"

namespace millrace {

/// `millrace generate KIND`, which makes up a season of cricket.
Command generate_command();

}  // namespace millrace
