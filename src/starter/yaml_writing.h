#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// `text` as a YAML scalar on one line. Whatever it holds, it is no structure and no variable.
std::string yaml_scalar(std::string_view text);

/// Puts `margin` before each line that is not empty.
std::string with_margin(std::string_view lines, std::string_view margin);

}  // namespace millrace
