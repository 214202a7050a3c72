#pragma once

#include "cli/command_line.h"

namespace millrace {

/// `millrace sql DB QUERY`.
Command sql_command();

}  // namespace millrace
