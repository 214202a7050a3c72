#pragma once

#include <string>
#include <vector>

namespace millrace {

/// Joins Config::pieces(), with each variable's value spelled so that it cannot be read as SQL, and
/// with double quotes for the backticks that Beam's SQL puts names in. Throws PipelineError.
std::string as_sql(const std::vector<std::string>& pieces);

}  // namespace millrace
