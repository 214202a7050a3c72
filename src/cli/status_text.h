#pragma once

#include <string>
#include <string_view>

#include "engine/job_status.h"

namespace millrace {

/// "1 dead letter", "1,200 dead letters".
std::string count_of(std::int64_t count, std::string_view noun);

/// A line for each step, then whatever the steps counted by name.
std::string ledger_text(const Ledger& ledger);
/// "125 records read, 0 duplicates, 5 dead letters (5 invalid)".
std::string totals_text(const Ledger& ledger);

/// One line on a running job, which reads `rate` records a second.
std::string progress_text(const JobStatus& status, std::int64_t rate);
/// What `status` prints.
std::string status_text(const JobStatus& status);

}  // namespace millrace
