#pragma once

#include "cli/ready_job.h"

namespace millrace {

Parameter preview_flag();

/// Prints the first rows of each step, and writes nothing.
Exit preview_job(const JobDefinition& definition, const Arguments& arguments);

}  // namespace millrace
