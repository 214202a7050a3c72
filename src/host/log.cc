#include "host/log.h"

#include <cstdio>
#include <string>

#include <unistd.h>

#include "host/json_log.h"

namespace millrace {
namespace {

bool on_terminal() { return isatty(STDERR_FILENO) == 1 && !logs_json(); }

// One write a line, so that threads do not interleave.
void replace_line(std::string_view text, std::string_view ending) {
  const std::string line = std::string(on_terminal() ? "\r\33[K" : "").append(text).append(ending);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

void notice(std::string_view text) {
  replace_line(logs_json() ? json_log_line(text) : std::string(text), "\n");
}

void notice_with_report(std::string_view text, std::string_view report) {
  replace_line(json_log_line(text, report), "\n");
}

void show_progress(std::string_view text) {
  // Wrapping is off while it prints, since only the last row of a wrapped line would be cleared.
  if (on_terminal()) replace_line(std::string("\33[?7l").append(text), "\33[?7h");
}

}  // namespace millrace
