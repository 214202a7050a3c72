#pragma once

#include <cstdint>

#include "cli/ready_job.h"

namespace millrace {

enum class RunMode : std::uint8_t { run, drain };

/// Runs or resumes the job, answers for it meanwhile, and prints the ledger.
Exit run_job(const ReadyJob& job, RunMode mode);

}  // namespace millrace
