#pragma once

#include <string>
#include <string_view>

namespace millrace::python {

/// Calls `function` of a module in runtime/, and returns its result. `arguments` is a JSON object
/// on one line, and the result is JSON.
///
/// Python runs in child processes, started on first use and one for each thread that calls at the
/// same time. So they share no lock, use the packages of the user's own environment, and cannot
/// corrupt the job. Throws PipelineError if Python cannot start or the function refuses, and
/// JobError if Python dies.
std::string call(std::string_view module, std::string_view function, std::string_view arguments);

}  // namespace millrace::python
