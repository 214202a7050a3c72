#pragma once

#include <string_view>

namespace millrace {

/// Writes a command's results to stdout, and throws JobError if it cannot. If the reader has gone,
/// as `head` does, the program ends quietly.
void print(std::string_view text);

}  // namespace millrace
