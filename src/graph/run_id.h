#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Random, but for an ending that all the runs on one state folder share.
std::string new_run_id(const std::string& state_folder);

/// Whether two runs had the same state folder.
bool are_runs_of_one_job(std::string_view one, std::string_view other);

}  // namespace millrace
