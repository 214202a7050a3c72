#pragma once

#include <string>
#include <string_view>

#include "engine/job_status.h"
#include "graph/operator.h"

namespace millrace {

/// What `--report` writes. docs/commands.md lists its members.
std::string report_json(const JobStatus& status);

/// One line of what `state` prints.
std::string state_json(const StateEntry& entry);

/// Whether `typed` names the key: as its values with commas between, or as JSON.
bool is_key(const StateEntry& entry, std::string_view typed);

}  // namespace millrace
