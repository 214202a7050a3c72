#pragma once

#include <string>

#include "millrace/windowing.h"

namespace millrace {

/// Throws PipelineError for settings that make no sense or are past the limits.
void check_windowing(const Windowing& windowing);

/// Every setting, in words: "fixed 1h; lateness 72h; trigger watermark; accumulating".
std::string describe(const Windowing& windowing);

}  // namespace millrace
