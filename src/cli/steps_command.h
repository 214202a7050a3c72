#pragma once

#include "cli/command_line.h"

namespace millrace {

class Catalogue;

/// `millrace steps [TYPE]`. The catalogue must outlive it.
Command steps_command(const Catalogue& catalogue);

}  // namespace millrace
