#include <arrow/type.h>

#include "base/text.h"
#include "formats/json_rows.h"
#include "formats/schema.h"
#include "operators/checks/assertions.h"
#include "operators/checks/log_rows.h"
#include "operators/rows/map_to_fields.h"
#include "sql/quote.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/schema_rules.h"

namespace millrace {
namespace {

Transform build_validate_with_schema(const StepSpec& step) {
  auto rules = rules_of_json_schema(step.config["schema"], *step.input().schema);
  // The types alone may be enough to meet the schema.
  if (rules.empty()) rules.push_back({.check = "true"});
  return plan_validate(step.input(), rules);
}

Transform build_strip_error_metadata(const StepSpec& step) {
  const SchemaPtr& input = step.input().schema;
  for (const char* name : {"failed_row", "element", "record"}) {
    const auto failed = input->GetFieldByName(name);
    if (!failed || kind_of(*failed->type()) != Kind::record) continue;
    MapToFields options;
    std::vector<std::string> paths;
    for (const auto& field : failed->type()->fields()) {
      options.fields.push_back(field->name());
      paths.push_back(message("{}.{}", name, sql::quote_name(field->name())));
    }
    return plan_map_to_fields(step.input(), {input, paths}, options);
  }
  throw PipelineError(
      "StripErrorMetadata reads an `error_handling` output, and these rows have no record named "
      "`element`.");
}

Transform build_assert_equal(const StepSpec& step) {
  if (step.input().is_revised()) {
    throw PipelineError("these rows can be revised, so check them under `tests:` instead.");
  }
  const Config elements = step.config["elements"];
  return plan_assert_equal(step.name, elements.blame([&] {
    return rows_from_json(elements.json(), widened(*step.input().schema));
  }));
}

}  // namespace

void add_check_steps(Catalogue& catalogue) {
  using enum Option::Type;
  catalogue.add({.name = "ValidateWithSchema",
                 .summary = "Makes a dead letter of each row that breaks a JSON Schema.",
                 .options = {{"schema", map, "The JSON Schema.", kRequired}},
                 .build = build_validate_with_schema});
  catalogue.add({.name = "StripErrorMetadata",
                 .summary = "Turns an `error_handling` output back into the rows that failed.",
                 .build = build_strip_error_metadata});
  catalogue.add({.name = "AssertEqual",
                 .summary = "Fails the job unless it gets exactly these rows, in any order.",
                 .options = {{"elements", list, "The rows. A field left out is NULL.", kRequired}},
                 .may_be_last = true,
                 .build = build_assert_equal});
  catalogue.add({.name = "LogForTesting",
                 .summary = "Shows each row on stderr as JSON, and passes it on.",
                 .options = {{"prefix", text, "What each line begins with."},
                             {.name = "level",
                              .type = choice,
                              .help = "Accepted for Beam's sake. Rows are shown at every level.",
                              .choices = {"INFO", "ERROR", "DEBUG"}}},
                 .may_be_last = true,
                 .build = [](const StepSpec& step) {
                   return plan_log_rows(step.input(), step.config["prefix"].text_or(""));
                 }});
}

}  // namespace millrace
