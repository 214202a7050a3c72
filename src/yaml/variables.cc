#include "yaml/variables.h"

#include <algorithm>
#include <utility>

#include "base/characters.h"
#include "base/text.h"
#include "host/log.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

// Bytes that valid UTF-8 never holds.
constexpr char kOpen = '\xF8';
constexpr char kPad = '\xF9';

std::string_view leading_name(std::string_view text) {
  if (text.empty() || (text[0] >= '0' && text[0] <= '9')) return {};
  return {text.begin(), std::ranges::find_if_not(text, is_word_letter)};
}

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

}  // namespace

std::string Variables::mask(std::string_view text) const {
  std::string masked(text);
  for (std::size_t at = text.find("{{"); at != std::string_view::npos;
       at = text.find("{{", at + 1)) {
    const std::string_view inside = after_spaces(text.substr(at + 2));
    const std::string_view name = leading_name(inside);
    const std::string_view rest = after_spaces(inside.substr(name.size()));
    if (name.empty() || !rest.starts_with("}}")) continue;
    if (others_ == Others::left_alone && !values_.contains(std::string(name))) continue;
    const std::size_t size = text.size() - rest.size() + 2 - at;
    std::string word = kOpen + std::string(name);
    word.resize(size, kPad);
    masked.replace(at, size, word);
  }
  return masked;
}

bool Variables::is_masked(std::string_view scalar) { return scalar.contains(kOpen); }

void Variables::fill(YamlNode& scalar) {
  if (!is_masked(scalar.text)) return;
  const std::string masked = std::exchange(scalar.text, {});
  std::string_view rest = masked;
  for (std::size_t at = 0; (at = rest.find(kOpen)) != std::string_view::npos;) {
    const std::string name(leading_name(rest.substr(at + 1)));
    scalar.text += rest.substr(0, at);
    rest.remove_prefix(std::min(rest.find_first_not_of(kPad, at + 1 + name.size()), rest.size()));
    used_.try_emplace(name, scalar.offset);
    if (const auto value = values_.find(name); value != values_.end()) {
      const VariableValue& given = value->second;
      scalar.fillings.push_back({scalar.text.size(), given.text.size()});
      scalar.text += given.text;
      // A number in JSON is a number here too.
      scalar.plain &= !given.json.empty() && given.json == given.text;
    } else {
      scalar.unset_variable = name;
    }
  }
  scalar.text += rest;
}

void Variables::refuse_unset(const YamlText& file) const {
  std::vector<std::string> unset;
  for (const auto& [name, offset] : used_) {
    if (!values_.contains(name)) unset.push_back(name);
  }
  if (unset.empty()) return;
  const std::string& first = unset.front();
  const std::size_t braces = file.content.find("{{", used_.at(first));
  file.fail(file.content.find(first, braces), first.size(), unset_variables_message(unset));
}

void Variables::refuse_unused(const YamlText& file) const {
  // A template's own variables are made as it renders, and some may end up in comments.
  if (others_ == Others::left_alone) return;
  std::vector<std::string> names;
  names.reserve(used_.size());
  for (const auto& [name, offset] : used_) names.push_back(name);
  for (const auto& [name, value] : values_) {
    if (used_.contains(name)) continue;
    if (!value.json.empty()) {
      note_unused_variable(file.path, name);
      continue;
    }
    throw PipelineError(
        message("{} has no variable `{}`. {}", file.path, name, did_you_mean(name, names)));
  }
}

std::string unset_variables_message(const std::vector<std::string>& names) {
  return message("no value was given for `{}`. Add --var {}=...", join(names, "`, `"),
                 join(names, "=... --var "));
}

void note_unused_variable(const std::string& path, const std::string& name) {
  notice(message("note: {} does not use the variable `{}`.", path, name));
}

}  // namespace millrace
