#include "io/bigquery/bigquery.h"

#include "yaml/transforms/schema_option.h"
#include "yaml/transforms/sink_options.h"

namespace millrace {
namespace {

using Type = Option::Type;

std::optional<TimePartitioning> partitioning_in(const Config& option) {
  if (!option) return std::nullopt;
  if (option.is_scalar()) return TimePartitioning{.field = option.text()};
  option.allow_keys({"field", "type"});
  TimePartitioning partitioning{.field = option["field"].text_or("")};
  const std::vector<std::string> units{"HOUR", "DAY", "MONTH", "YEAR"};
  if (const Config unit = option["type"]) partitioning.unit = units[unit.choice(units)];
  return partitioning;
}

std::unique_ptr<Sink> build(const StepSpec& step) {
  const Config& config = step.config;
  if (config["order_by"] && step.input().retracts) {
    config["order_by"].fail(
        "these rows can be withdrawn, and BigQuery would rank a deletion above a later row with a "
        "smaller `order_by`. Remove it, and the later row wins.");
  }
  TableOptions table = table_options_in(config);
  const bool names_project = table.name.find_first_of(":.") != table.name.rfind('.');
  if (config["project"] && !names_project) table.name.insert(0, config["project"].text() + ":");
  return bigquery_connector().write({.table = std::move(table),
                                     .schema = schema_in(config["schema"]),
                                     .partitioning = partitioning_in(config["time_partitioning"]),
                                     .clustering = config["clustering_fields"].texts()},
                                    step.input().schema);
}

}  // namespace

void add_bigquery_step(Catalogue& catalogue) {
  catalogue.add(
      {.name = "WriteToBigQuery",
       .summary = "Writes rows to a BigQuery table, through the Storage Write API.",
       .options = {{"table", Type::text, "`project:dataset.table`.", kRequired},
                   {"project", Type::text,
                    "For a `table` that names none. By default, the pipeline's `project`."},
                   key_option(),
                   order_by_option(),
                   create_disposition_option(),
                   disposition_option(),
                   {"schema", Type::any,
                    "The columns of a new table, in any form that a source's `schema` takes. By "
                    "default they follow the rows."},
                   {"time_partitioning", Type::any,
                    "For a new table: a field to partition by day, or `{field, type}`."},
                   {"clustering_fields", Type::texts, "For a new table: the fields to cluster by."},
                   {"num_streams", Type::integer, "Accepted for Beam's sake. It changes nothing."},
                   rejected_rows_option()},
       .lacks = {{"primary_key", "Use `key`."},
                 {"use_cdc_writes", "Use `key`."},
                 {"use_at_least_once_semantics", "Each row is always written exactly once."},
                 {"triggering_frequency_seconds", "Rows are written at each checkpoint."}},
       .build = build});
}

}  // namespace millrace
