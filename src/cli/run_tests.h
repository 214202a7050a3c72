#pragma once

#include "cli/exit_status.h"

namespace millrace {

class Catalogue;
class Config;
class PipelineFile;

/// Runs the `tests:` of `suite` on the file's pipeline, and prints how each went.
Exit run_tests(const PipelineFile& file, const Config& suite, const Catalogue& catalogue);

}  // namespace millrace
