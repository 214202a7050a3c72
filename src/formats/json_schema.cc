#include "formats/json_schema.h"

#include <algorithm>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/scanner.h"
#include "formats/schema.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

using Json = nlohmann::ordered_json;
using FieldPtr = std::shared_ptr<arrow::Field>;

/// BigQuery writes a precision as text, and people as a number.
int whole_number(const Json& value) {
  return (value.is_string() ? Json::parse(value.get<std::string>()) : value).get<int>();
}

arrow::FieldVector bigquery_fields(const Json& list, int depth);

FieldPtr bigquery_field(const Json& field, int depth) {
  if (!field.is_object() || !field.contains("name")) {
    throw PipelineError("each field of a BigQuery schema needs a `name` and a `type`");
  }
  const auto name = field["name"].get<std::string>();
  const std::string spelled = field.value("type", "STRING");
  const bool is_record = same_word(spelled, "RECORD") || same_word(spelled, "STRUCT");
  if (is_record && !field.contains("fields")) {
    throw PipelineError(message("the record `{}` needs `fields`", name), name);
  }
  TypePtr type =
      is_record ? arrow::struct_(bigquery_fields(field["fields"], depth + 1)) : parse_type(spelled);
  if (type->id() == arrow::Type::DECIMAL128 && field.contains("precision")) {
    type =
        decimal_type(whole_number(field["precision"]), whole_number(field.value("scale", Json(0))));
  }
  const std::string mode = field.value("mode", "NULLABLE");
  if (same_word(mode, "REPEATED")) return arrow::field(name, arrow::list(type));
  if (!same_word(mode, "NULLABLE") && !same_word(mode, "REQUIRED")) {
    throw PipelineError(
        message("the mode of `{}` is `{}`. Use NULLABLE, REQUIRED or REPEATED.", name, mode), mode);
  }
  return arrow::field(name, type, same_word(mode, "NULLABLE"));
}

arrow::FieldVector bigquery_fields(const Json& list, int depth) {
  check_schema_depth(depth);
  if (!list.is_array() || list.empty()) {
    throw PipelineError("a BigQuery schema is a list of one field or more");
  }
  arrow::FieldVector fields;
  for (const Json& field : list) fields.push_back(bigquery_field(field, depth));
  return fields;
}

/// Takes types and `required` from a JSON Schema. Its rules on values are the work of Validate.
class JsonSchema {
 public:
  explicit JsonSchema(const Json& root) : root_(root) {}

  struct Declared {
    TypePtr type;
    bool admits_null = false;
  };

  Declared read(const Json& node, int depth) {
    check_schema_depth(depth);
    if (++nodes_ > kMaxFields) {
      throw PipelineError(message("the schema has more than {} fields", kMaxFields));
    }
    if (node.is_string()) return {named(node.get<std::string>(), Json::object(), depth)};
    if (!node.is_object()) return {any_value(), true};
    if (node.contains("$ref")) return read(referent(node["$ref"].get<std::string>()), depth + 1);
    if (node.contains("allOf")) return all_of(node, depth);
    if (node.contains("properties") && !node.contains("type")) return {record(node, depth)};

    std::vector<TypePtr> choices;
    bool admits_null = node.value("nullable", false);
    for (const Json& choice : choices_of(node)) {
      if (choice == "null" || (choice.is_object() && choice.value("type", Json()) == "null")) {
        admits_null = true;
      } else {
        choices.push_back(choice.is_string() ? named(choice.get<std::string>(), node, depth)
                                             : read(choice, depth + 1).type);
      }
    }
    return {either(choices), admits_null};
  }

 private:
  static TypePtr any_value() { return parse_type("JSON"); }

  /// The names of types, or whole schemas, of which a value fits one.
  static Json choices_of(const Json& node) {
    for (const char* key : {"type", "anyOf", "oneOf"}) {
      if (node.contains(key)) return node[key].is_array() ? node[key] : Json::array({node[key]});
    }
    Json names = Json::array();
    for (const Json& value : node.contains("const") ? Json::array({node["const"]})
                                                    : node.value("enum", Json::array())) {
      names.push_back(value.is_number_integer() ? "integer" : value.type_name());
    }
    return names;
  }

  static TypePtr either(const std::vector<TypePtr>& choices) {
    const auto all = [&](auto holds) {
      return std::ranges::all_of(choices, [&](const TypePtr& type) { return holds(*type); });
    };
    using Type = const arrow::DataType&;
    if (choices.empty()) return any_value();
    if (all([&](Type type) { return type.Equals(choices.front()); })) return choices.front();
    if (all([](Type type) { return type == *arrow::int64() || type == *arrow::float64(); })) {
      return arrow::float64();
    }
    const auto is_scalar = [](Type type) { return type.num_fields() == 0 && type != *any_value(); };
    return all(is_scalar) ? arrow::utf8() : any_value();
  }

  TypePtr named(const std::string& name, const Json& node, int depth) {
    if (name == "object") return record(node, depth);
    if (name == "array") {
      return arrow::list(read(node.value("items", Json::object()), depth + 1).type);
    }
    const std::string format = node.value("format", "");
    if (format == "decimal") return parse_type("NUMERIC");
    if (name == "number") return arrow::float64();
    if (name != "string") return parse_type(name);
    if (format == "date-time") return timestamp_type();
    if (format == "date" || format == "time") return parse_type(format);
    return node.value("contentEncoding", "") == "base64" ? arrow::binary() : arrow::utf8();
  }

  TypePtr record(const Json& node, int depth) {
    const Json properties = node.value("properties", Json::object());
    if (properties.empty()) return any_value();
    const auto required = node.value("required", std::vector<std::string>());
    arrow::FieldVector fields;
    for (const auto& [name, property] : properties.items()) {
      const Declared declared = read(property, depth + 1);
      fields.push_back(arrow::field(
          name, declared.type, declared.admits_null || !std::ranges::contains(required, name)));
    }
    for (const std::string& name : required) field_index(arrow::Schema(fields), name);
    return arrow::struct_(fields);
  }

  Declared all_of(const Json& node, int depth) {
    Json merged = node;
    merged.erase("allOf");
    for (const Json& listed : node["allOf"]) {
      Json part = listed.contains("$ref") ? referent(listed["$ref"].get<std::string>()) : listed;
      for (const Json& name : merged.value("required", Json::array())) {
        part["required"].push_back(name);
      }
      merged.update(part, /*merge_objects=*/true);
    }
    return read(merged, depth + 1);
  }

  const Json& referent(const std::string& reference) const {
    if (reference.starts_with('#')) {
      const Json::json_pointer pointer(reference.substr(1));
      if (root_.contains(pointer)) return root_[pointer];
    }
    throw PipelineError(message("`$ref: {}` is not a place in this schema", reference), reference);
  }

  const Json& root_;
  int nodes_ = 0;
};

arrow::FieldVector fields_of(const Json& root) {
  if (root.is_array()) return bigquery_fields(root, 1);
  if (root.contains("fields")) return bigquery_fields(root["fields"], 1);
  // What `bq show --format=json` prints.
  if (root.contains("schema")) return fields_of(root["schema"]);
  const TypePtr type = JsonSchema(root).read(root, 0).type;
  if (type->id() != arrow::Type::STRUCT) {
    throw PipelineError(
        "a JSON Schema for records needs `type: object` and `properties`. Or use "
        "the short form: `id:INT64, name:STRING`.");
  }
  return type->fields();
}

}  // namespace

arrow::FieldVector fields_from_json(std::string_view text) {
  try {
    // A level of a schema takes two of JSON.
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
      check_schema_depth(depth / 2);
      return true;
    };
    return fields_of(Json::parse(text, limit_depth));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw PipelineError(message("the schema cannot be read: {}", what.substr(what.find("] ") + 2)));
  }
}

}  // namespace millrace
