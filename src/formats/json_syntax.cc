#include "formats/json_syntax.h"

#include "base/text.h"
#include "formats/row_builder.h"

namespace millrace {
namespace {

static_assert(kRecordPadding >= simdjson::SIMDJSON_PADDING);

using simdjson::error_code;

/// Reads a value through, since On Demand checks only what it is asked for. `depth` counts the
/// records and lists around it.
error_code check_json(ondemand::value& value, int depth);

error_code check_object(ondemand::value& value, int depth) {
  for (auto member : value.get_object()) {
    ondemand::field field;
    if (const error_code error = std::move(member).get(field)) return error;
    if (const error_code error = field.unescaped_key(false).error()) return error;
    if (const error_code error = check_json(field.value(), depth)) return error;
  }
  return simdjson::SUCCESS;
}

error_code check_array(ondemand::value& value, int depth) {
  for (auto listed : value.get_array()) {
    ondemand::value item;
    if (const error_code error = listed.get(item)) return error;
    if (const error_code error = check_json(item, depth)) return error;
  }
  return simdjson::SUCCESS;
}

error_code check_json(ondemand::value& value, int depth) {
  const std::string_view token = token_of(value);
  if (token.starts_with('{') || token.starts_with('[')) {
    if (depth >= kMaxNesting) return simdjson::DEPTH_ERROR;
    return token.front() == '{' ? check_object(value, depth + 1) : check_array(value, depth + 1);
  }
  if (token.starts_with('"')) return value.get_string(false).error();
  return is_json_word_or_number(token) ? simdjson::SUCCESS : simdjson::NUMBER_ERROR;
}

std::string cause_of(error_code error) {
  switch (error) {
    case simdjson::UNCLOSED_STRING: return "a string is never closed; it may be cut short";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "it does not end where its brackets close; it may be cut short";
    case simdjson::UNESCAPED_CHARS: return "a string holds a raw tab or other control character";
    case simdjson::STRING_ERROR: return "a string has a bad escape";
    case simdjson::NUMBER_ERROR: return "a value is not a number, a string, true, false or null";
    case simdjson::DEPTH_ERROR: return message("it is nested more than {} deep", kMaxNesting);
    case simdjson::TRAILING_CONTENT: return "more follows its end";
    case simdjson::EMPTY: return "it is empty";
    case simdjson::SCALAR_DOCUMENT_AS_VALUE: return "it is not an object, which begins with `{`";
    default: return "a comma, a colon, a bracket or the quotes around a name are missing or extra";
  }
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  constexpr std::size_t kWorthACall = 128;
  const auto beyond_ascii = [](Lanes lanes) { return lanes & kHighBits; };
  return (bytes.size() < kWorthACall && !any_lane(bytes, beyond_ascii)) ||
         simdjson::validate_utf8(bytes);
}

std::optional<std::string_view> json_string_value(ondemand::parser& parser,
                                                  std::string_view token) {
  ondemand::document document;
  std::string_view text;
  if (parser.iterate(padded(token)).get(document) || document.get_string(false).get(text)) {
    return std::nullopt;
  }
  return text;
}

std::optional<std::string> json_syntax_error(ondemand::parser& parser, std::string_view json) {
  ondemand::document document;
  ondemand::value root;
  error_code error = parser.iterate(padded(json)).get(document);
  if (!error) error = document.get_value().get(root);
  if (error) return cause_of(error);
  error = check_json(root, 0);
  if (!error && document.at_end()) return std::nullopt;

  std::string cause = cause_of(error ? error : simdjson::TRAILING_CONTENT);
  const char* at = nullptr;
  if (document.current_location().get(at) || at < json.begin() || at >= json.end()) return cause;
  return message("{}, near byte {}: {}", cause, at - json.begin() + 1, excerpt({at, json.end()}));
}

}  // namespace millrace
