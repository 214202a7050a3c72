#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Joins Config::pieces(), with each variable's value spelled so that it cannot be read as SQL, and
/// with double quotes for the backticks that Beam's SQL puts names in. Throws PipelineError.
std::string as_sql(const std::vector<std::string>& pieces);

/// Gives `==` and `!=` the meaning that Beam's generic language does, wherever they stand, so that
/// how they treat NULL does not depend on what is around them.
std::string with_generic_equality(std::string_view sql);

}  // namespace millrace
