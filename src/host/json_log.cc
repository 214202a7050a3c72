#include "host/json_log.h"

#include <array>
#include <cstdlib>
#include <ctime>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "host/clock.h"

namespace millrace {
namespace {

// The choice is kept in the environment, since each connector's module has a copy of this code.
constexpr const char* kLogFormatVariable = "MILLRACE_LOG_FORMAT";

std::string log_time() {
  const std::int64_t millis = system_time().time_since_epoch() / std::chrono::milliseconds(1);
  const std::time_t seconds = millis / 1000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &parts));
  return message("{}.{}Z", text.data(), std::to_string(1000 + millis % 1000).substr(1));
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): it is set once, before any thread starts.
void log_as_json(bool json) { setenv(kLogFormatVariable, json ? "json" : "text", 1); }

bool logs_json() {
  const char* format = std::getenv(kLogFormatVariable);
  return format != nullptr && std::string_view(format) == "json";
}
// NOLINTEND(concurrency-mt-unsafe)

std::string json_log_line(std::string_view text, std::string_view report) {
  using Json = nlohmann::ordered_json;
  constexpr std::string_view kError = "error: ";
  const bool is_error = text.starts_with(kError);
  const char* level = is_error ? "error" : text.starts_with("Waiting: ") ? "warning" : "info";
  Json line{{"time", log_time()},
            {"level", level},
            {"message", text.substr(is_error ? kError.size() : 0)}};
  if (!report.empty()) line["report"] = Json::parse(report);
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace millrace
