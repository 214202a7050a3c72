#pragma once

#include "cli/exit_status.h"

namespace millrace {

class Catalogue;
class PipelineFile;

/// Runs the file's `tests:`, and prints how each went.
Exit run_tests(const PipelineFile& file, const Catalogue& catalogue);

}  // namespace millrace
