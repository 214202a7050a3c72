#include "operators/rows/filter.h"
#include "operators/rows/map_to_fields.h"
#include "operators/rows/validate.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/expressions.h"

namespace millrace {
namespace {

using Type = Option::Type;

Transform build_map_to_fields(const StepSpec& step) {
  MapToFields options{.append = step.config["append"].flag_or(false),
                      .drop = step.config["drop"].texts()};
  std::vector<Config> expressions;
  for (const Config::Entry& field : step.config["fields"].entries()) {
    options.fields.push_back(field.key);
    expressions.push_back(field.value);
  }
  return plan_map_to_fields(step.input(), expressions_of(step, expressions), options);
}

Transform build_filter(const StepSpec& step) {
  return plan_filter(step.input(),
                     expressions_of(step, {step.config["keep"]}, python::Source::Use::condition));
}

Transform build_validate(const StepSpec& step) {
  if (language_of(step.config) == Language::python) {
    step.config["language"].fail(
        "a check is SQL. Compute a field in Python with MapToFields first.");
  }
  std::vector<ValidationRule> rules;
  for (const Config& rule : step.config["rules"].items()) {
    if (rule.is_scalar()) {
      rules.push_back({.check = rule.sql()});
      continue;
    }
    rule.allow_keys({"check", "reason"});
    rules.push_back({rule["check"].sql(), rule["reason"].text_or("")});
  }
  return plan_validate(step.input(), rules);
}

}  // namespace

void add_mapping_steps(Catalogue& catalogue) {
  catalogue.add(
      {.name = "MapToFields",
       .summary = "Makes each row from expressions over the row that came in.",
       .options = {{"fields", Type::map, "Each new field's name and expression."},
                   {"append", Type::flag, "Whether to keep the input's fields too."},
                   {"drop", Type::texts, "With `append`, the input's fields to leave out."},
                   language_option(),
                   dependencies_option()},
       .build = build_map_to_fields});
  catalogue.add({.name = "Filter",
                 .summary = "Keeps the rows for which a condition is true.",
                 .options = {{"keep", Type::any, "The condition.", kRequired},
                             language_option(),
                             dependencies_option()},
                 .build = build_filter});
  catalogue.add(
      {.name = "Validate",
       .summary = "Makes a dead letter of each row that breaks a rule.",
       .options = {{"rules", Type::list,
                    "Each has a `check`, and a `reason` in which `{field}` is the row's value.",
                    kRequired},
                   {"language", Type::text, "`sql`, which is DuckDB's and the default."}},
       .build = build_validate});
}

}  // namespace millrace
