#include <arrow/type.h>

#include "base/text.h"
#include "operators/rows/assign_timestamps.h"
#include "operators/rows/explode.h"
#include "operators/rows/flatten.h"
#include "operators/rows/partition.h"
#include "sql/quote.h"
#include "yaml/catalogue.h"
#include "yaml/transforms/expressions.h"

namespace millrace {
namespace {

using Type = Option::Type;

Transform build_partition(const StepSpec& step) {
  return plan_partition(step.input(), expressions_of(step, {step.config["by"]}),
                        {.outputs = step.config["outputs"].texts(),
                         .unknown_output = step.config["unknown_output"].maybe(&Config::text)});
}

Transform build_explode(const StepSpec& step) {
  return plan_explode(step.input(), step.config["fields"].texts(),
                      step.config["cross_product"].maybe(&Config::flag));
}

Transform build_flatten(const StepSpec& step) {
  return plan_flatten(step.inputs, step.input_names);
}

Transform build_assign_timestamps(const StepSpec& step) {
  sql::Expressions time =
      expressions_of(step, {step.config["timestamp"]}, python::Source::Use::time);
  if (kind_of(*time.type(0)) == Kind::text) {
    const std::string& text = time.text(0);
    const bool is_field = step.input().schema->GetFieldIndex(text) >= 0;
    // The expression may end with a comment.
    time = {step.input().schema,
            {message("({}\n)::TIMESTAMPTZ", is_field ? sql::quote_name(text) : text)}};
  }
  return plan_assign_timestamps(step.input(), time);
}

}  // namespace

void add_reshaping_steps(Catalogue& catalogue) {
  catalogue.add(
      {.name = "Partition",
       .summary = "Sends each row to one of several named outputs.",
       .options = {{"by", Type::any, "An expression for the name of the row's output.", kRequired},
                   {"outputs", Type::texts, "The names of the outputs.", kRequired},
                   {"unknown_output", Type::text,
                    "The output for any other name. Without it, such rows are dead letters."},
                   language_option(),
                   dependencies_option()},
       .build = build_partition});
  catalogue.add({.name = "Explode",
                 .summary = "Makes a row for each item of a list.",
                 .options = {{"fields", Type::texts, "The lists.", kRequired},
                             {"cross_product", Type::flag,
                              "For several lists: every combination of their items, or the items "
                              "side by side."}},
                 .build = build_explode});
  catalogue.add({.name = "Flatten",
                 .summary = "Merges several inputs. A field that one lacks is NULL in its rows.",
                 .inputs = StepType::Inputs::several,
                 .build = build_flatten});
  catalogue.add(
      {.name = "Reshuffle",
       .summary = "Accepted for Beam's sake. Rows are spread over the threads without it.",
       .options = {{"num_buckets", Type::integer, "It changes nothing."}},
       .build = build_flatten});
  catalogue.add(
      {.name = "AssignTimestamps",
       .summary = "Sets each row's event time.",
       .options = {{"timestamp", Type::any,
                    "An expression for a timestamp, a date, ISO 8601, or seconds since 1970.",
                    kRequired},
                   language_option(),
                   dependencies_option()},
       .build = build_assign_timestamps});
}

}  // namespace millrace
