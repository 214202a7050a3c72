#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <simdjson.h>

#include "formats/numbers.h"

namespace millrace {

namespace ondemand = simdjson::ondemand;

/// The text of a scalar as it was written, quotes included.
inline std::string_view token_of(ondemand::value& value) {
  return trimmed_right(value.raw_json_token());
}

inline bool is_json_word_or_number(std::string_view token) {
  return token == "null" || token == "true" || token == "false" || is_json_number(token);
}

/// What a string with its quotes stands for, until the parser is next used. Nothing if it is
/// broken.
std::optional<std::string_view> json_string_value(ondemand::parser& parser, std::string_view token);

/// Why the text is not one JSON object or array, for a person. Nothing if it is one. It must be
/// followed by kRecordPadding readable bytes.
std::optional<std::string> json_syntax_error(ondemand::parser& parser, std::string_view json);

inline simdjson::padded_string_view padded(std::string_view json) {
  return simdjson::padded_string_view(json, json.size() + simdjson::SIMDJSON_PADDING);
}

}  // namespace millrace
