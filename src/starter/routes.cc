#include "starter/routes.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/type.h>

#include "base/text.h"
#include "base/units.h"
#include "host/disk.h"
#include "millrace/errors.h"
#include "sql/quote.h"
#include "starter/record_options.h"
#include "starter/yaml_writing.h"

namespace millrace {
namespace {

/// One end of a route.
struct Terminus {
  std::string type;
  std::string config;
  std::vector<std::string> variables;
  bool is_stream = false;
  std::vector<std::string> query;
};

using MaybeFindings = std::optional<Findings>;

Terminus from_files(const MaybeFindings& findings) {
  const std::string path =
      message("# A file, a folder or a glob. To follow new files, add `watch: true`.\npath: {}\n",
              findings ? yaml_scalar(findings->sample.path) : R"("{{ input }}")");
  if (!findings) {
    return {"ReadFromJson",
            path + "# The schema is inferred. `millrace init SAMPLE` writes one out.\n",
            {"input=FILE"}};
  }
  constexpr auto kTypes =
      std::to_array({"ReadFromJson", "ReadFromCsv", "ReadFromText", "ReadFromParquet"});
  return {kTypes.at(std::to_underlying(findings->sample.read.format)),
          path + record_options(*findings, /*is_stream=*/false)};
}

std::string payload_options(const MaybeFindings& findings) {
  if (!findings) {
    return "format: JSON\n"
           "# Put your own fields here. The rest are kept as JSON in `unknown_fields`.\n"
           "schema: \"id:STRING\"\n"
           "unknown_fields: keep\n"
           "# For windows to go by the time of the event, name its field.\n"
           "# event_time: {field: FIELD, max_delay: 1m}\n";
  }
  const RecordFormat format = findings->sample.read.format;
  return message("format: {}\n{}",
                 format == RecordFormat::csv    ? "CSV  # One line a message, with no header"
                 : format == RecordFormat::text ? "STRING"
                                                : "JSON",
                 record_options(*findings, /*is_stream=*/true));
}

Terminus from_kafka(const MaybeFindings& findings) {
  return {
      "ReadFromKafka",
      "bootstrap_servers: \"{{ servers }}\"\ntopic: \"{{ topic }}\"\n" + payload_options(findings),
      {"servers=HOST:9092", "topic=TOPIC"},
      /*is_stream=*/true};
}

Terminus from_pubsub(const MaybeFindings& findings) {
  return {"ReadFromPubSub",
          "subscription: \"{{ subscription }}\"\n" + payload_options(findings),
          {"subscription=projects/PROJECT/subscriptions/NAME"},
          /*is_stream=*/true};
}

Terminus from_postgres(const MaybeFindings& findings) {
  if (findings) throw PipelineError("a Postgres table has its own schema. Leave out the sample.");
  return {"ReadFromPostgres",
          "# The password comes from PGPASSWORD or ~/.pgpass.\n"
          "url: \"{{ postgres }}\"\n"
          "# Or a SELECT, as `query`.\n"
          "table: \"{{ table }}\"\n",
          {"postgres=postgresql://USER@HOST/DATABASE", "table=TABLE"}};
}

/// A name that nothing has yet, since the pipeline will replace what is there.
std::string unused_name(std::string_view stem, std::string_view ending) {
  std::string name = message("{}{}", stem, ending);
  for (int n = 2; local_disk().exists(name); ++n) name = message("{}_{}{}", stem, n, ending);
  return name;
}

constexpr auto kReplacing = "write_disposition: WRITE_TRUNCATE  # A new run replaces the last\n";

Terminus to_duckdb(const std::string& table, bool is_stream) {
  const std::string path = unused_name("warehouse", ".duckdb");
  return {.type = "WriteToDuckDB",
          .config = message("path: {}\ntable: {}\n{}", path, yaml_scalar(table),
                            is_stream ? "" : kReplacing),
          .query = {path, message("FROM {} LIMIT 10", sql::quote_name(table))}};
}

Terminus to_parquet(const std::string& table, bool is_stream) {
  const std::string folder = message("{}/{}/", unused_name("out", ""), table);
  return {.type = "WriteToParquet",
          .config = message("path: {}\n{}", folder, is_stream ? "" : kReplacing),
          .query = {":memory:", message("FROM \"{}*.parquet\" LIMIT 10", folder)}};
}

Terminus to_bigquery(const std::string& table, bool /*is_stream*/) {
  return {"WriteToBigQuery",
          message("# It is created if it is missing.\ntable: \"{{ dataset }}.{}\"\n", table),
          {"dataset=PROJECT:DATASET"}};
}

constexpr auto kRouteSources =
    std::to_array<std::pair<std::string_view, Terminus (*)(const MaybeFindings&)>>(
        {{"files", from_files},
         {"kafka", from_kafka},
         {"pubsub", from_pubsub},
         {"postgres", from_postgres}});
constexpr auto kRouteSinks =
    std::to_array<std::pair<std::string_view, Terminus (*)(const std::string&, bool)>>(
        {{"duckdb", to_duckdb}, {"parquet", to_parquet}, {"bigquery", to_bigquery}});

std::string step_lines(const Terminus& end, std::string_view name) {
  return message("- type: {}\n  name: {}\n  config:\n{}", end.type, name,
                 with_margin(end.config, "    "));
}

std::string deduplicate_lines(const std::optional<IdGuess>& id) {
  const std::string step =
      message("- type: Deduplicate\n  config: {key: {}}\n", id ? yaml_scalar(id->field) : "FIELD");
  if (id && id->is_sure) {
    return message(
        "# Keeps the first row of each id. In the sample, rows that share one are equal\n"
        "# throughout (repeats: {}). If an id can have several rows, remove this step.\n{}",
        format_count(id->repeats), step);
  }
  return message("# {}, this drops its repeats:\n{}",
                 id ? "If this field is sure to identify a row" : "If a field identifies a row",
                 with_margin(step, "# "));
}

std::string unwrapping_lines(const arrow::Field& list) {
  std::string members;
  for (const auto& member : list.type()->field(0)->type()->fields()) {
    const std::string value =
        message("{}.{}", sql::quote_name(list.name()), sql::quote_name(member->name()));
    members += message("{}: {}\n", yaml_scalar(member->name()), yaml_scalar(value));
  }
  const std::string name = yaml_scalar(list.name());
  return message(
      "# The sample is one object around a list. These two steps make a row of each item.\n"
      "- type: Explode\n  config: {fields: [{}]}\n"
      "- type: MapToFields\n  config:\n    append: true\n    drop: [{}]\n    fields:\n{}",
      name, name, with_margin(members, "      "));
}

constexpr auto kMoreSteps =
    R"(# A row that breaks a rule becomes a dead letter. Expressions are DuckDB's SQL.
# - type: Validate
#   config:
#     rules:
#       - {check: amount >= 0, reason: "a negative amount: {amount}"}
)";

constexpr auto kWholePipeline =
    R"(# `millrace steps` lists the types of step, and `millrace steps TYPE` the options of one.
{}pipeline:
  type: chain
  transforms:
{}
# Each record that fails goes here, with its original bytes and the reason.
dead_letters:
  type: {}
  config:
{})";

FirstPipeline along(const Terminus& source, Terminus (*sink_to)(const std::string&, bool),
                    const MaybeFindings& findings) {
  const Terminus sink =
      sink_to(findings ? subject_of(findings->sample) : "events", source.is_stream);
  const Terminus letters = sink_to("dead_letters", source.is_stream);
  FirstPipeline made{.variables = source.variables, .query = sink.query};
  made.variables.append_range(sink.variables);
  std::vector<std::string> steps{step_lines(source, "Read")};
  if (findings && findings->wrapped_list && !source.is_stream) {
    steps.push_back(unwrapping_lines(*findings->wrapped_list));
  }
  steps.insert(steps.end(), {deduplicate_lines(findings ? findings->id : std::nullopt), kMoreSteps,
                             step_lines(sink, "Write")});
  const std::string needs = made.variables.empty()
                                ? ""
                                : message("# It needs --var {}\n", join(made.variables, " --var "));
  made.text = message(kWholePipeline, needs, with_margin(join(steps, "\n"), "    "), letters.type,
                      with_margin(letters.config, "    "));
  return made;
}

}  // namespace

std::vector<std::string> route_names() {
  std::vector<std::string> names;
  for (const auto& source : kRouteSources) {
    for (const auto& sink : kRouteSinks) {
      names.push_back(message("{}-to-{}", source.first, sink.first));
    }
  }
  return names;
}

FirstPipeline first_pipeline(const std::string& route, const MaybeFindings& findings) {
  const std::vector<std::string> names = route_names();
  const std::size_t index = std::ranges::find(names, route) - names.begin();
  return along(kRouteSources.at(index / kRouteSinks.size()).second(findings),
               kRouteSinks[index % kRouteSinks.size()].second, findings);
}

}  // namespace millrace
