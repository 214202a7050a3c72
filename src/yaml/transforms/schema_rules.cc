#include "yaml/transforms/schema_rules.h"

#include <algorithm>
#include <array>

#include <arrow/type.h>

#include "base/text.h"
#include "sql/quote.h"

namespace millrace {
namespace {

using Rules = std::vector<ValidationRule>;

/// A value in a row. The rules for it may assume that it is not NULL.
struct Subject {
  /// Empty for the row itself.
  std::string sql;
  std::string path;
  TypePtr type;
  /// It is under `anyOf` or the like, where a part that can never hold is no mistake.
  bool is_optional = false;

  std::string name() const { return path.empty() ? "the row" : message("`{}`", path); }
  Subject member(const arrow::Field& field) const {
    const std::string quoted = sql::quote_name(field.name());
    if (sql.empty()) return {quoted, field.name(), field.type(), is_optional};
    return {message("({}).{}", sql, quoted), message("{}.{}", path, field.name()), field.type(),
            is_optional};
  }
};

struct Bound {
  std::string_view keyword;
  std::string_view applies_to;
  /// Of the value, then the bound.
  std::string_view check;
  std::string_view complaint;
};

constexpr auto kBounds = std::to_array<Bound>({
    {"minimum", "number", "{} >= {}", "is less than {}"},
    {"maximum", "number", "{} <= {}", "is more than {}"},
    {"exclusiveMinimum", "number", "{} > {}", "is not more than {}"},
    {"exclusiveMaximum", "number", "{} < {}", "is not less than {}"},
    {"multipleOf", "number", "{} % {} = 0", "is not a multiple of {}"},
    {"minLength", "string", "length({}::VARCHAR) >= {}", "is shorter than {}"},
    {"maxLength", "string", "length({}::VARCHAR) <= {}", "is longer than {}"},
    {"pattern", "string", "regexp_matches({}::VARCHAR, {})", "does not match {}"},
    {"minItems", "array", "len({}) >= {}", "has fewer than {} items"},
    {"maxItems", "array", "len({}) <= {}", "has more than {} items"},
});

constexpr auto kAnnotations = std::to_array<std::string_view>(
    {"$schema", "$id", "$comment", "$defs", "definitions", "title", "description", "default",
     "examples", "format", "nullable", "deprecated", "contentEncoding"});

std::string_view json_type_of(const arrow::DataType& type) {
  switch (kind_of(type)) {
    case Kind::boolean: return "boolean";
    case Kind::integer:
    case Kind::real:
    case Kind::decimal: return "number";
    case Kind::record: return "object";
    case Kind::list: return "array";
    default: return "string";
  }
}

/// Allows for the rounding of two doubles and their quotient, by which 19.99 / 0.01 is not 1999.
std::string nearly_whole(const std::string& quotient) {
  return message("abs({} - round({})) - 4e-16 * abs({}) <= 0", quotient, quotient, quotient);
}

std::string conjunction(const Rules& rules) {
  std::string all = "true";
  for (const ValidationRule& rule : rules) all += message(" AND ({})", rule.check);
  return message("({})", all);
}

class RuleWriter {
 public:
  explicit RuleWriter(Config root) : root_(std::move(root)) {}

  Rules rules(const Config& schema, const Subject& subject) {
    constexpr int kMostParts = 2000;
    constexpr int kDeepest = 64;
    if (++parts_ > kMostParts || ++depth_ > kDeepest) {
      schema.fail("this schema is too large, or refers to itself without end.");
    }
    Rules found;
    if (schema.is_scalar()) {
      if (!schema.flag()) found = {broken_if_not("false", subject, "is not allowed")};
    } else {
      for (const Config::Entry& entry : schema.entries()) {
        found.append_range(keyword(entry, schema, subject));
      }
    }
    --depth_;
    return found;
  }

 private:
  static ValidationRule broken_if_not(std::string check, const Subject& subject,
                                      std::string_view complaint) {
    return {std::move(check), message("{} {}", subject.name(), complaint), true};
  }

  static Rules impossible(const Config& place, const Subject& subject, std::string_view complaint) {
    if (subject.is_optional) return {broken_if_not("false", subject, complaint)};
    place.fail(message("no row can pass, because {} {}.", subject.name(), complaint));
  }

  Rules keyword(const Config::Entry& entry, const Config& schema, const Subject& subject) {
    const auto& [key, value, place] = entry;
    const std::string_view type = json_type_of(*subject.type);
    if (const auto* bound = std::ranges::find(kBounds, key, &Bound::keyword);
        bound != kBounds.end()) {
      if (type != bound->applies_to) return {};
      if (key != "pattern") value.number();
      const std::string limit = key == "pattern" ? sql::quote_text(value.text()) : value.text();
      const bool is_inexact = key == "multipleOf" && kind_of(*subject.type) == Kind::real;
      return {broken_if_not(is_inexact ? nearly_whole(message("({} / {})", subject.sql, limit))
                                       : message(bound->check, subject.sql, limit),
                            subject, message(bound->complaint, limit))};
    }
    if (key == "type") return of_type(value, subject);
    if (key == "enum" || key == "const") return among(value, subject);
    if (key == "$ref") return rules(referent(value), subject);
    if (key == "allOf" || key == "anyOf" || key == "oneOf" || key == "not") {
      return combined(entry, subject);
    }
    if (key == "properties" || key == "required" || key == "additionalProperties") {
      return type == "object" ? of_members(entry, schema, subject) : Rules{};
    }
    if (key == "items" || key == "uniqueItems") {
      return type == "array" ? of_items(entry, subject) : Rules{};
    }
    if (std::ranges::contains(kAnnotations, key)) return {};
    place.fail(message("Millrace lacks JSON Schema's `{}`. Write the rule with Validate.", key));
  }

  static Rules of_type(const Config& names, const Subject& subject) {
    for (const Config& name : names.items()) {
      if (name) name.choice({"string", "integer", "number", "boolean", "object", "array", "null"});
    }
    const auto allows = [&](std::string_view type) {
      return std::ranges::any_of(names.items(),
                                 [&](const Config& name) { return name && name.text() == type; });
    };
    const std::string_view type = json_type_of(*subject.type);
    if (allows(type)) return {};
    if (type != "number" || !allows("integer")) {
      return impossible(names, subject,
                        message("is {}, not {}", type_name(*subject.type), names.json()));
    }
    if (kind_of(*subject.type) == Kind::integer) return {};
    return {broken_if_not(message("{} % 1 = 0", subject.sql), subject, "is not a whole number")};
  }

  static Rules among(const Config& choices, const Subject& subject) {
    std::vector<std::string> constants;
    for (const Config& choice : choices.items()) {
      if (!choice) continue;
      const std::string text = choice.text();
      const std::string json = choice.json();
      const std::string_view type = json.starts_with('"')               ? "string"
                                    : json == "true" || json == "false" ? "boolean"
                                                                        : "number";
      if (type != json_type_of(*subject.type)) continue;
      constants.push_back(type == "string" ? sql::quote_text(text) : json);
    }
    const std::string complaint = message("is not one of {}", choices.json());
    if (constants.empty()) return impossible(choices, subject, complaint);
    return {broken_if_not(message("{} IN ({})", subject.sql, join(constants)), subject, complaint)};
  }

  Rules combined(const Config::Entry& entry, Subject subject) {
    subject.is_optional |= entry.key != "allOf";
    Rules all;
    std::string met = "0";
    for (const Config& part : entry.value.items()) {
      const Rules of_part = rules(part, subject);
      all.append_range(of_part);
      met += message(" + {}::INTEGER", conjunction(of_part));
    }
    if (entry.key == "allOf") return all;
    const char* wanted = entry.key == "anyOf" ? "> 0" : entry.key == "oneOf" ? "= 1" : "= 0";
    return {broken_if_not(message("{} {}", met, wanted), subject,
                          message("breaks its `{}`", entry.key))};
  }

  Rules of_members(const Config::Entry& entry, const Config& schema, const Subject& subject) {
    const arrow::Schema members(subject.type->fields());
    Rules found;
    if (entry.key == "required") {
      for (const Config& name : entry.value.items()) {
        const auto field = members.GetFieldByName(name.text());
        if (!field) return impossible(name, subject, message("has no field `{}`", name.text()));
        const Subject member = subject.member(*field);
        found.push_back(broken_if_not(member.sql + " IS NOT NULL", member, "is missing"));
      }
      return found;
    }
    for (const auto& field : members.fields()) {
      const Config listed = schema["properties"][field->name()];
      if (static_cast<bool>(listed) != (entry.key == "properties")) continue;
      const Subject member = subject.member(*field);
      for (ValidationRule& rule : rules(listed ? listed : entry.value, member)) {
        rule.check = message("{} IS NULL OR ({})", member.sql, rule.check);
        found.push_back(std::move(rule));
      }
    }
    return found;
  }

  Rules of_items(const Config::Entry& entry, const Subject& list) {
    if (entry.key == "uniqueItems") {
      if (!entry.value.flag()) return {};
      return {broken_if_not(message("list_unique({}) = list_count({})", list.sql, list.sql), list,
                            "has an item twice")};
    }
    const Subject item{message("millrace_item_{}", depth_), list.path + "[]",
                       list.type->field(0)->type(), list.is_optional};
    Rules found = rules(entry.value, item);
    for (ValidationRule& rule : found) {
      rule.check = message("len(list_filter({}, lambda {}: {} IS NOT NULL AND NOT ({}))) = 0",
                           list.sql, item.sql, item.sql, rule.check);
    }
    return found;
  }

  Config referent(const Config& reference) const {
    const std::string pointer = reference.text();
    Config found = pointer.starts_with('#') ? root_ : Config();
    for (std::size_t at = 1; found && at < pointer.size();) {
      const std::size_t end = std::min(pointer.find('/', at + 1), pointer.size());
      found = found[pointer.substr(at + 1, end - at - 1)];
      at = end;
    }
    if (!found) reference.fail(message("`$ref: {}` is not a place in this schema.", pointer));
    return found;
  }

  Config root_;
  int parts_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<ValidationRule> rules_of_json_schema(const Config& schema, const arrow::Schema& rows) {
  return RuleWriter(schema).rules(schema, {.type = arrow::struct_(rows.fields())});
}

}  // namespace millrace
