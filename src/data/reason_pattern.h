#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// A dead letter's reason with `#` for each number and `"…"` for each quoted value, by which
/// letters are grouped. Names, which are in backticks, stay as they are.
std::string reason_pattern(std::string_view reason);

}  // namespace millrace
