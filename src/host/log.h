#pragma once

#include <string_view>

namespace millrace {

/// Tells the user something, on a line of stderr. Safe on any thread.
void notice(std::string_view text);

/// Shows a line on a terminal's stderr that the next one overwrites. Empty text clears it.
void show_progress(std::string_view text);

}  // namespace millrace
