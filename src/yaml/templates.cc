#include "yaml/templates.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "base/characters.h"
#include "base/text.h"
#include "data/json_text.h"
#include "python/interpreter.h"
#include "yaml/config.h"

namespace millrace {
namespace {

constexpr auto kJinjaStatements =
    std::to_array<std::string_view>({"block", "call", "extends", "filter", "for", "from", "if",
                                     "import", "include", "macro", "raw", "set", "with"});

std::string_view without_leading(std::string_view letters, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// `text` follows a `{`. SQL and YAML have braces of their own, as in `LIKE '{%'`.
bool opens_jinja(std::string_view text) {
  if (text.empty()) return false;
  const std::string_view inside = without_leading("-+ \n", text.substr(1));
  const std::string_view word(inside.begin(), std::ranges::find_if_not(inside, is_word_letter));
  if (text.front() == '%') return std::ranges::contains(kJinjaStatements, word);
  if (text.front() == '#') return text.contains("#}");
  if (text.front() != '{' || !inside.contains("}}")) return false;
  if (word.empty()) return inside.find_first_of("'\"([") == 0;
  const std::string_view rest = without_leading(" ", inside.substr(word.size()));
  return text.starts_with("{-") || rest.find_first_of(":,}") != 0;
}

/// As a JSON object: those that are written in a pipeline, or else the others.
std::string json_of_values(const VariableValues& values, bool is_written) {
  std::string json = "{";
  for (const auto& [name, value] : values) {
    if (value.is_written != is_written) continue;
    if (json.size() > 1) json += ',';
    write_json_string(name, json);
    json += ':' + value.json;
    if (value.json.empty()) write_json_string(value.text, json);
  }
  return json + '}';
}

}  // namespace

bool is_template(std::string_view text, const VariableValues& values) {
  constexpr std::size_t kLookAhead = 2000;
  for (std::size_t at = 0; (at = text.find('{', at)) != std::string_view::npos;) {
    if (opens_jinja(text.substr(++at, kLookAhead))) return true;
  }
  // Only text and numbers can be plain variables.
  return std::ranges::any_of(
      values, [](const auto& each) { return each.second.json.find_first_of("[{tfn") == 0; });
}

Rendered render_template(const YamlText& source, const std::string& folder,
                         const VariableValues& values, std::string_view mend) {
  const nlohmann::json arguments{{"source", source.content},
                                 {"path", source.path},
                                 {"folder", folder},
                                 {"mend", mend},
                                 {"given", json_of_values(values, false)},
                                 {"written", json_of_values(values, true)}};
  nlohmann::json rendered;
  try {
    rendered =
        nlohmann::json::parse(python::call("millrace_templates", "render", arguments.dump()));
  } catch (const PipelineError& error) {
    const bool has_place = std::string_view(error.what()).contains(source.path);
    throw LocatedError(has_place ? error.what() : message("{}: {}", source.path, error.what()));
  } catch (const nlohmann::json::exception&) {
    throw LocatedError(message("{}: a template and its values must be UTF-8.", source.path));
  }
  VariableValues texts;
  for (const auto& [name, text] : rendered["values"].items()) {
    texts[name] = {text.get<std::string>()};
  }
  return {std::make_shared<const YamlText>(source.path + " (rendered)",
                                           rendered["text"].get<std::string>()),
          Variables(std::move(texts), Variables::Others::left_alone),
          rendered["unused"].get<std::vector<std::string>>()};
}

VariableValues variables_in_json(std::string_view json) {
  const auto object = nlohmann::ordered_json::parse(json, nullptr, /*allow_exceptions=*/false);
  // The text is not quoted back, as it may hold a secret.
  if (!object.is_object())
    throw PipelineError(R"(give a JSON object, such as '{"day": "monday"}'.)");
  VariableValues values;
  for (const auto& [name, value] : object.items()) {
    values[name] = {value.is_string() ? value.get<std::string>() : value.dump(), value.dump()};
  }
  return values;
}

}  // namespace millrace
