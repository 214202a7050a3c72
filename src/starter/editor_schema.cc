#include "starter/editor_schema.h"

#include <cctype>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace millrace {
namespace {

using SchemaJson = nlohmann::ordered_json;

/// What the steps are set in. The catalogue fills the types and their options into `step`.
/// `inside` offers what can stand in the options that many types share, and refuses nothing.
constexpr auto kFileSchema = R"json({
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "A Millrace pipeline",
  "type": "object",
  "required": ["pipeline"],
  "properties": {
    "pipeline": {"$ref": "#/definitions/steps"},
    "dead_letters": {
      "description": "The sink for records that fail.",
      "allOf": [{"$ref": "#/definitions/step"}]
    },
    "archive": {
      "description": "Where and how long the raw events of streams are kept, or `false`.",
      "properties": {"path": {}, "retention": {}}
    },
    "options": {"properties": {
      "job_name": {"description": "Names the state folder."},
      "project": {"description": "The Google Cloud project of tables that name none."}
    }},
    "providers": {
      "description": "Defines further types of step.",
      "items": {"properties": {
        "include": {"description": "A file that lists providers."},
        "type": {"examples": ["yaml"]},
        "transforms": {"additionalProperties": {"properties": {
          "body": {}, "config_schema": {}, "description": {}, "requires_inputs": {}
        }}}
      }}
    },
    "tests": {
      "description": "For `millrace test`.",
      "items": {"properties": {
        "name": {}, "mock_outputs": {}, "mock_inputs": {}, "allowed_sources": {},
        "expected_outputs": {}, "expected_inputs": {}, "expected_dead_letters": {}
      }}
    }
  },
  "additionalProperties": false,
  "if": {"required": ["providers"]},
  "else": {"properties": {
    "pipeline": {"$ref": "#/definitions/of_known_types"},
    "dead_letters": {"$ref": "#/definitions/of_known_types"}
  }},
  "definitions": {
    "inside": {
      "language": {"examples": ["sql", "python", "generic"]},
      "error_handling": {"properties": {
        "output": {"description": "Other steps read the failures as `Step.NAME`."},
        "threshold": {"description": "The job fails if more than this fraction of the rows do."}
      }},
      "event_time": {"properties": {
        "field": {"description": "The field that dates each row."},
        "unit": {"description": "Of a count since 1970.", "examples": ["s", "ms", "us"]},
        "max_delay": {"description": "How far out of order rows can be without being late."}
      }},
      "windowing": {"properties": {
        "type": {"examples": ["global", "fixed", "sliding", "sessions", "calendar_days"]},
        "size": {"description": "Of fixed and sliding windows."},
        "period": {"description": "How often a sliding window starts."},
        "gap": {"description": "The silence that ends a session."},
        "time_zone": {"description": "Of calendar days."},
        "days": {"description": "How many calendar days a window has."},
        "offset": {"description": "Shifts the start of every window."},
        "allowed_lateness": {"description": "How long past its end a window takes rows."},
        "trigger": {"description": "When a window emits. By default, at the watermark."},
        "accumulation": {"examples": ["accumulating", "discarding"]}
      }}
    },
    "of_known_types": {
      "items": {"$ref": "#/definitions/of_known_types"},
      "properties": {
        "type": {"anyOf": [{"enum": ["chain", "composite"]}, {"pattern": "\\{\\{"}]},
        "source": {"$ref": "#/definitions/of_known_types"},
        "transforms": {"$ref": "#/definitions/of_known_types"},
        "extra_transforms": {"$ref": "#/definitions/of_known_types"},
        "sink": {"$ref": "#/definitions/of_known_types"}
      }
    },
    "steps": {
      "if": {"type": "array"},
      "then": {"items": {"$ref": "#/definitions/step"}},
      "else": {"$ref": "#/definitions/step"}
    },
    "step": {
      "type": ["object", "null"],
      "properties": {
        "type": {"anyOf": [
          {"const": "chain", "description": "Steps of which each reads the one before it."},
          {"const": "composite", "description": "Steps that name their inputs."},
          {"type": "string"}
        ]},
        "name": {"description": "State and the ledger belong to it. By default, the type."},
        "input": {"description": "A step, `Step.output`, a list of these, or a map of them."},
        "output": {"description": "The step or steps that give a composite's output."},
        "config": {"description": "The step's options.", "type": ["object", "null"]},
        "windowing": {
          "description": "Windows for the step's input, or for a source's output.",
          "allOf": [{"$ref": "#/definitions/inside/windowing"}]
        },
        "source": {"$ref": "#/definitions/steps"},
        "transforms": {"$ref": "#/definitions/steps"},
        "extra_transforms": {"$ref": "#/definitions/steps"},
        "sink": {"$ref": "#/definitions/steps"}
      },
      "allOf": []
    }
  }
})json";

/// These patterns have no flag for it.
std::string in_any_case(const std::vector<std::string>& words) {
  std::vector<std::string> patterns;
  for (const std::string& word : words) {
    std::string& pattern = patterns.emplace_back();
    for (const unsigned char letter : word) {
      pattern += {'[', static_cast<char>(std::tolower(letter)),
                  static_cast<char>(std::toupper(letter)), ']'};
    }
  }
  return join(patterns, "|");
}

/// Text that is spelled so, or that holds a variable.
SchemaJson text_like(std::string_view pattern) {
  return {{"type", "string"}, {"pattern", message(R"(^({})$|\{\{)", pattern)}};
}

SchemaJson of_json_type(const SchemaJson& type) { return {{"type", type}}; }

/// As check_type() in catalogue.cc has them.
std::vector<SchemaJson> forms_of(const Option& option) {
  const SchemaJson scalar = of_json_type({"string", "number", "boolean"});
  switch (option.type) {
    case Option::Type::text: return {scalar};
    case Option::Type::texts: return {scalar, SchemaJson{{"type", "array"}, {"items", scalar}}};
    case Option::Type::integer: return {of_json_type("integer"), text_like("[-+]?[0-9]+")};
    case Option::Type::number: return {of_json_type("number"), text_like("[-+.0-9eE]+")};
    case Option::Type::flag:
      return {of_json_type("boolean"),
              text_like(in_any_case({"true", "false", "yes", "no", "on", "off"}))};
    case Option::Type::duration:
    case Option::Type::byte_size: return {of_json_type("number"), text_like(" *[.0-9].*")};
    case Option::Type::choice:
      return {SchemaJson{{"enum", option.choices}}, text_like(in_any_case(option.choices))};
    case Option::Type::list: return {of_json_type("array")};
    case Option::Type::map: return {of_json_type("object")};
    case Option::Type::any: return {SchemaJson::object()};
  }
  std::unreachable();
}

/// What a step of this type must also be.
SchemaJson rule_for(const StepType& type, const SchemaJson& insides) {
  SchemaJson config{{"additionalProperties", false}};
  SchemaJson step;
  for (const Option& option : type.options) {
    std::vector<SchemaJson> forms = forms_of(option);
    // `windowing` can stand beside the config instead.
    if (option.required && option.name != "windowing") {
      config["required"].push_back(option.name);
      step["required"] = SchemaJson::array({"config"});
    } else {
      forms.push_back(of_json_type("null"));
    }
    SchemaJson& property = config["properties"][option.name];
    property = {{"description", option.help}, {"anyOf", forms}};
    if (insides.contains(option.name)) {
      property["allOf"][0]["$ref"] = "#/definitions/inside/" + option.name;
    }
  }
  step["properties"]["config"] = std::move(config);
  SchemaJson rule;
  rule["if"] = {{"type", "object"}, {"required", SchemaJson::array({"type"})}};
  rule["if"]["properties"]["type"]["const"] = type.name;
  rule["then"] = std::move(step);
  return rule;
}

}  // namespace

std::string editor_schema(const Catalogue& catalogue) {
  SchemaJson file = SchemaJson::parse(kFileSchema);
  SchemaJson& step = file["definitions"]["step"];
  SchemaJson& known = file["definitions"]["of_known_types"]["properties"]["type"]["anyOf"][0];
  for (const StepType& type : catalogue.types()) {
    known["enum"].push_back(type.name);
    step["properties"]["type"]["anyOf"].push_back(
        {{"const", type.name}, {"description", type.summary}});
    step["allOf"].push_back(rule_for(type, file["definitions"]["inside"]));
  }
  return file.dump(2) + "\n";
}

}  // namespace millrace
