#pragma once

#include <string>
#include <vector>

namespace millrace {

/// Respells the words of a command line that was written for Beam. It notes each flag that has no
/// effect and leaves it out, and throws PipelineError for one that Millrace lacks. Without a
/// command, a line that names a pipeline file is `run`, or `test` if it has `--tests`.
std::vector<std::string> translate_beam_flags(const std::vector<std::string>& words);

}  // namespace millrace
