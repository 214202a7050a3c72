#include "yaml/catalogue.h"

#include <algorithm>
#include <array>

#include "base/invariant.h"
#include "base/text.h"

namespace millrace {
namespace {

struct Lack {
  std::string_view name;
  std::string_view instead;
};

constexpr std::string_view kReadFiles = "Export the data to files, and read those.";
constexpr std::string_view kWriteFiles = "Write Parquet files, and load those.";
constexpr std::string_view kWriteCpp = "Write the step in C++ and add it to your own program.";

/// Beam's transforms, so that one we lack is not taken for a typo.
constexpr auto kBeamTransforms = std::to_array<Lack>({
    {"AnomalyDetection", kWriteCpp},
    {"DicomSearch", kReadFiles},
    {"Enrichment", "Use Join."},
    {"IcebergAddFiles", kWriteFiles},
    {"MatchAll", "Give a file source the glob, and a `filename_column`."},
    {"MLTransform", kWriteCpp},
    {"PyTransform", kWriteCpp},
    {"RunInference", kWriteCpp},
});

constexpr auto kBeamSystems = std::to_array<std::string_view>(
    {"Avro",       "BigQuery",   "BigQueryCDC", "BigTable",  "BigtableCDC", "Datadog",
     "Debezium",   "Delta",      "DeltaCDC",    "Firestore", "IbmMQ",       "Iceberg",
     "IcebergCDC", "Jdbc",       "Jms",         "Kafka",     "Kinesis",     "MongoDB",
     "MySql",      "Oracle",     "Postgres",    "PubSub",    "PubSubLite",  "Snowflake",
     "Spanner",    "SpannerCDC", "Splunk",      "SqlServer", "TFRecord"});

std::string_view instead_of(std::string_view name) {
  for (const std::string_view system : kBeamSystems) {
    if (name == message("ReadFrom{}", system)) return kReadFiles;
    if (name == message("WriteTo{}", system)) return kWriteFiles;
  }
  const auto* lack = std::ranges::find(kBeamTransforms, name, &Lack::name);
  return lack == kBeamTransforms.end() ? "" : lack->instead;
}

/// `setting` may be an option with a value: "format: AVRO".
bool is_setting(const std::string& setting, const Config::Entry& entry) {
  return setting.starts_with(entry.key + ':') && entry.value.is_scalar() &&
         to_lower(setting) == to_lower(message("{}: {}", entry.key, entry.value.text()));
}

void check_type(const Option& option, const Config& value) {
  switch (option.type) {
    case Option::Type::text: value.text(); break;
    case Option::Type::texts: value.texts(); break;
    case Option::Type::integer: value.integer(); break;
    case Option::Type::number: value.number(); break;
    case Option::Type::flag: value.flag(); break;
    case Option::Type::duration: value.duration(); break;
    case Option::Type::byte_size: value.byte_size(); break;
    case Option::Type::choice: value.choice(option.choices); break;
    case Option::Type::map: value.entries(); break;
    case Option::Type::list:
      if (!value.is_list()) value.fail(message("`{}` must be a list.", option.name));
      break;
    case Option::Type::any: break;
  }
}

}  // namespace

void StepType::check(const Config& config) const {
  std::vector<std::string> names;
  names.reserve(options.size());
  for (const Option& option : options) names.push_back(option.name);
  for (const Config::Entry& entry : config.entries()) {
    const bool is_known = std::ranges::contains(names, entry.key);
    for (const auto& [lacked, instead] : lacks) {
      if (is_known ? !is_setting(lacked, entry) : lacked != entry.key) continue;
      entry.place.fail(message("Millrace's {} lacks Beam's `{}`. {}", name, lacked, instead));
    }
    if (is_known) continue;
    entry.place.fail(
        message("{} has no option `{}`. {}", name, entry.key, did_you_mean(entry.key, names)));
  }
  for (const Option& option : options) {
    if (const Config value = config[option.name]) {
      check_type(option, value);
    } else if (option.required) {
      value.fail(message("{} needs `{}` in its `config`. {}", name, option.name, option.help));
    }
  }
}

void Catalogue::add(StepType type) {
  invariant(find(type.name) == nullptr, "each type of step has a name of its own");
  const auto offer = [&](Option option) {
    if (!std::ranges::contains(type.options, option.name, &Option::name)) {
      type.options.push_back(std::move(option));
    }
  };
  if (type.is_source()) {
    offer({"event_time", Option::Type::any,
           "The field that holds the event's time, or `{field, unit, max_delay}`."});
  }
  if (type.is_sink()) {
    type.lacks.emplace_back("error_handling", "Send failures to the pipeline's `dead_letters`.");
  } else {
    offer({"error_handling", Option::Type::map,
           "`{output: NAME}` sends the step's dead letters to the output `Step.NAME`. With "
           "`threshold: 0.1`, the job fails if more than a tenth of the rows do."});
    offer({"output_schema", Option::Type::map,
           "A JSON Schema. A row of the output that breaks it is a dead letter."});
  }
  types_.push_back(std::move(type));
}

const StepType* Catalogue::find(std::string_view name) const {
  const auto found = std::ranges::find(types_, name, &StepType::name);
  return found == types_.end() ? nullptr : &*found;
}

const StepType& Catalogue::at(const Config& name) const {
  const std::string written = name.text();
  if (const StepType* type = find(written)) return *type;
  if (const std::string_view instead = instead_of(written); !instead.empty()) {
    name.fail(message("Millrace lacks Beam's {}. {}", written, instead));
  }
  std::vector<std::string> names{"chain", "composite"};
  for (const StepType& type : types_) names.push_back(type.name);
  std::ranges::sort(names);
  name.fail(message("there is no transform `{}`. {}", written, did_you_mean(written, names)));
}

EventTime parse_event_time(const Config& event_time, std::optional<Duration> max_delay) {
  using namespace std::chrono_literals;
  EventTime parsed{.max_delay = max_delay};
  if (event_time.is_scalar()) parsed.field = event_time.text();
  if (!event_time || event_time.is_scalar()) return parsed;
  event_time.allow_keys({"field", "unit", "max_delay"});
  if (event_time["field"] || !max_delay) parsed.field = event_time["field"].text();
  if (const Config delay = event_time["max_delay"]) parsed.max_delay = delay.duration();
  if (const Config unit = event_time["unit"]) {
    parsed.unit = unit.choice<Duration>({{"s", 1s}, {"ms", 1ms}, {"us", 1us}});
  }
  return parsed;
}

}  // namespace millrace
