#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <simdjson.h>

#include "formats/scanner.h"

namespace millrace {

namespace ondemand = simdjson::ondemand;

/// The text of a scalar as it was written, quotes included.
inline std::string_view token_of(ondemand::value& value) {
  return trimmed_right(value.raw_json_token());
}

/// Reads a value through, since On Demand checks only what it is asked for. `depth` counts the
/// records and lists around it.
simdjson::error_code check_json(ondemand::value& value, int depth);

/// Why the text is not one JSON object or array, for a person. Nothing if it is one. It must be
/// followed by kRecordPadding readable bytes.
std::optional<std::string> json_syntax_error(ondemand::parser& parser, std::string_view json);

inline simdjson::padded_string_view padded(std::string_view json) {
  return simdjson::padded_string_view(json, json.size() + simdjson::SIMDJSON_PADDING);
}

}  // namespace millrace
