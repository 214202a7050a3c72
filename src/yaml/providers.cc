#include "yaml/providers.h"

#include "base/text.h"
#include "host/disk.h"
#include "yaml/parse_yaml.h"
#include "yaml/templates.h"

namespace millrace {
namespace {

/// A step's option, checked against its property in the `config_schema`.
VariableValue argument_of(const Config& given, const Config& property) {
  VariableValue value{.json = given.json(), .is_written = !given.has_variables()};
  const std::string type = property["type"].is_scalar() ? property["type"].text() : "";
  if (type == "integer") value.json = std::to_string(given.integer());
  if (type == "boolean") value.json = given.flag() ? "true" : "false";
  if (type == "string") value = {.text = given.text(), .is_written = value.is_written};
  if (type == "number") {
    given.number();
    if (value.json.starts_with('"')) value.json = given.text();
  }
  if (type == "object") given.entries();
  if (type == "array" && !given.is_list()) given.fail("this must be a list.");
  if (property["enum"]) given.choice(property["enum"].texts());
  return value;
}

VariableValues arguments_of(const Config& step, const Config& schema) {
  const Config config = step["config"];
  std::vector<std::string> names;
  for (const Config::Entry& property : schema["properties"].entries()) {
    names.push_back(property.key);
  }
  config.allow_keys(names);
  for (const std::string& name : schema["required"].texts()) {
    if (config[name]) continue;
    step.fail(message("{} needs `{}` in its `config`.", step["type"].text(), name));
  }
  VariableValues values;
  for (const Config::Entry& entry : config.entries()) {
    values[entry.key] = argument_of(entry.value, schema["properties"][entry.key]);
  }
  return values;
}

}  // namespace

Providers::Providers(const Config& list, const std::string& path) { add(list, path, 0); }

void Providers::add(const Config& list, const std::string& path, int depth) {
  for (const Config& provider : list.items()) {
    if (const Config file = provider["include"]) {
      provider.allow_keys({"include"});
      include(file, folder_of(path), depth);
      continue;
    }
    if (const Config type = provider["type"]; type.text() != "yaml") {
      type.fail(
          message("Millrace lacks Beam's `{}` providers. Define the step in a `yaml` provider, or "
                  "write it in C++ and add it to your own program.",
                  type.text()));
    }
    provider.allow_keys({"type", "transforms"});
    for (const auto& [name, spec, place] : provider["transforms"].entries()) {
      spec.allow_keys({"body", "config_schema", "description", "requires_inputs"});
      if (!spec["body"]) place.fail(message("`{}` has no `body`.", name));
      if (spec.has_variables()) {
        spec.fail(
            "a provider's `{{ }}` would be filled in with the pipeline's variables. Put it between "
            "`{% raw %}` and `{% endraw %}`, or move the provider to a file that you `include`.",
            "{{");
      }
      const auto [earlier, is_new] = definitions_.try_emplace(name, spec, folder_of(path));
      if (!is_new && earlier->second.spec.json() != spec.json()) {
        place.fail(message("two providers define `{}`. Keep one.", name));
      }
    }
  }
}

void Providers::include(const Config& file, const std::string& folder, int depth) {
  constexpr int kDeepest = 8;
  constexpr std::string_view kLocalScheme = "file://";
  if (depth == kDeepest) file.fail("these files include one another without end.");
  std::string path = file.text();
  if (path.starts_with(kLocalScheme)) path.erase(0, kLocalScheme.size());
  if (path.contains("://")) {
    file.fail("Millrace lacks Beam's remote providers. Download the file, and include that.");
  }
  if (!path.starts_with('/')) path = message("{}/{}", folder, path);
  add(parse_plain_yaml(file.blame([&] { return read_yaml_text(path); })), path, depth + 1);
}

Config Providers::expand(const Config& step) const {
  step.allow_keys({"type", "name", "input", "config", "windowing"});
  const std::string type = step["type"].text();
  const auto& [spec, folder] = definitions_.at(type);
  const VariableValues arguments = arguments_of(step, spec["config_schema"]);

  Config body = spec["body"];
  const auto source = std::make_shared<const YamlText>(
      message("the body of {}", type), body.is_scalar() ? body.text() : body.json());
  if (source->content.contains("{{") || is_template(source->content, {})) {
    Rendered rendered =
        render_template(*source, folder, arguments, "Add `{}` to the step's `config`.");
    body = parse_yaml(rendered.text, rendered.variables);
  } else if (body.is_scalar()) {
    body = parse_plain_yaml(source);
  }
  body = body.with("name", step["name"]).with("input", step["input"]);
  return step["windowing"] ? body.with("windowing", step["windowing"]) : body;
}

std::string Providers::identity() const {
  std::string json;
  for (const auto& [name, definition] : definitions_) json += name + definition.spec.json();
  return json;
}

}  // namespace millrace
