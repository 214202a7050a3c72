#include "starter/yaml_writing.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/characters.h"
#include "base/text.h"
#include "data/json_text.h"

namespace millrace {
namespace {

bool is_plain_scalar(std::string_view text) {
  const std::vector<std::string> keywords{"null", "true", "false", "yes", "no", "on", "off"};
  const auto is_plain = [](char letter) {
    return is_word_letter(letter) || std::string_view("./-").contains(letter);
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, is_plain) && !std::ranges::contains(keywords, to_lower(text));
}

}  // namespace

std::string yaml_scalar(std::string_view text) {
  if (is_plain_scalar(text)) return std::string(text);
  std::string json;
  write_json_string(text, json);
  std::string scalar;
  for (const char letter : json) scalar += letter == '{' ? "\\x7B" : std::string{letter};
  return scalar;
}

std::string with_margin(std::string_view lines, std::string_view margin) {
  std::string shifted;
  for (const auto line : std::views::split(lines, '\n')) {
    shifted.append(line.empty() ? "" : margin).append(std::string_view(line)) += '\n';
  }
  if (!shifted.empty()) shifted.pop_back();
  return shifted;
}

}  // namespace millrace
