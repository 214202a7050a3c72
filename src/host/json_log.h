#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Makes notice() write JSON, or text. Call it before any thread starts.
void log_as_json(bool json);
bool logs_json();

/// An object of `time`, `level` and `message`, on one line. `report` is JSON, or empty for none.
std::string json_log_line(std::string_view text, std::string_view report = {});

/// Like notice(), for a log that is JSON.
void notice_with_report(std::string_view text, std::string_view report);

}  // namespace millrace
