#include <utility>

#include "base/text.h"
#include "host/connector.h"
#include "io/kafka/kafka.h"
#include "io/messages/message_sink.h"
#include "io/messages/message_source.h"
#include "io/pubsub/pubsub.h"
#include "yaml/secrets.h"
#include "yaml/transforms/read.h"
#include "yaml/transforms/sink_options.h"

namespace millrace {
namespace {

using Type = Option::Type;
using Options = std::vector<Option>;

/// In the order of PayloadFormat::Syntax.
std::vector<std::string> syntax_names() { return {"JSON", "CSV", "RAW", "STRING", "PROTO"}; }

Options with_format(Options options) {
  options.append_range(Options{
      {.name = "format",
       .type = Type::choice,
       .help = "What a payload holds. JSON by default. RAW and STRING are one field, `payload`.",
       .choices = syntax_names()},
      {"file_descriptor_path", Type::text, "For PROTO: a descriptor set made by `protoc`."},
      {"message_name", Type::text, "For PROTO: the message's full name."},
      {"delimiter", Type::text, "For CSV: the character between fields. A comma by default."}});
  return options;
}

Options with_decoding(Options options) {
  options = with_format(std::move(options));
  options.push_back({"schema", Type::any, "For JSON and CSV: the fields, written as for a file."});
  options.append_range(value_options());
  return options;
}

Options with_encoding(Options options) {
  options.push_back(rejected_rows_option());
  return with_format(std::move(options));
}

PayloadFormat format_in(const Config& config) {
  const Config name = config["format"];
  return {.syntax = static_cast<PayloadFormat::Syntax>(name ? name.choice(syntax_names()) : 0),
          .file_descriptor_path = config["file_descriptor_path"].text_or(""),
          .message_name = config["message_name"].text_or("")};
}

std::string field_named_in(const Config& option) {
  std::string name = option.text_or("");
  if (option && name.find_first_not_of(' ') == std::string::npos) {
    option.fail("this names no field. Name one, or leave the option out.");
  }
  return name;
}

/// Kafka's name for attributes is headers.
EnvelopeFields fields_in(const Config& config) {
  return {.key = field_named_in(config["key_field"]),
          .attributes = config[config["headers"] ? "headers" : "attributes"].texts(),
          .attributes_map = field_named_in(config["attributes_map"]),
          .publish_time = field_named_in(config["publish_time_field"])};
}

MessageReading reading_in(const Config& config) {
  return {.format = format_in(config),
          .read = read_options_in(config, RecordFormat::json),
          .fields = fields_in(config)};
}

std::unique_ptr<Sink> sink_of(const StepSpec& step, std::unique_ptr<Outlet> outlet) {
  const MessageWriting writing{.format = format_in(step.config),
                               .delimiter = character_in(step.config["delimiter"]).value_or(','),
                               .fields = fields_in(step.config)};
  return make_message_sink(std::move(outlet), writing, step.input().schema);
}

constexpr auto kNoSchema = "A message has the fields of its row. Shape them with MapToFields.";

Options kafka_options(const std::string& properties, Options more) {
  Options options{
      {"bootstrap_servers", Type::texts, "Brokers to start from, as `host:port`.", kRequired},
      {"topic", Type::text, "The topic, which must exist.", kRequired},
      {properties, Type::map, "librdkafka's properties. Write a secret as `${NAME}`."}};
  options.append_range(more);
  return options;
}

KafkaTopic topic_in(const Config& config, const std::string& properties) {
  KafkaTopic topic{join(config["bootstrap_servers"].texts(), ","), config["topic"].text()};
  for (const Config::Entry& entry : config[properties].entries()) {
    topic.properties[entry.key] = from_environment(entry.value);
  }
  return topic;
}

StepType read_from_kafka() {
  constexpr auto kNoRegistry = "There is no schema registry. Give `schema` or a descriptor set.";
  return {.name = "ReadFromKafka",
          .summary = "Reads every partition of a Kafka topic.",
          .options = with_decoding(kafka_options(
              "consumer_config",
              {{.name = "auto_offset_reset_config",
                .type = Type::choice,
                .help = "Where a new run starts. `earliest` by default.",
                .choices = {"earliest", "latest"}},
               {"key_field", Type::text, "A field to add, which holds the record's key as text."},
               {"headers", Type::texts, "Headers to add as fields."},
               {"publish_time_field", Type::text, "A field to add, for the record's timestamp."}})),
          .lacks = {{"confluent_schema_registry_url", kNoRegistry},
                    {"confluent_schema_registry_subject", kNoRegistry},
                    {"max_read_time_seconds", "Run with --catch-up to stop after the backlog."}},
          .build = [](const StepSpec& step) {
            const Config start = step.config["auto_offset_reset_config"];
            const bool from_earliest = to_lower(start.text_or("earliest")) == "earliest";
            return make_message_source(load_connector<KafkaConnector>("kafka").inlet(
                                           topic_in(step.config, "consumer_config"), from_earliest),
                                       reading_in(step.config));
          }};
}

StepType write_to_kafka() {
  return {.name = "WriteToKafka",
          .summary = "Writes each row as a record of a Kafka topic, in transactions.",
          .options = with_encoding(kafka_options(
              "producer_config_updates",
              {{"key_field", Type::text, "The field that is the record's key."},
               {"headers", Type::texts, "Fields to send as headers, and not in the payload."},
               {"publish_time_field", Type::text, "The field that is the record's timestamp."}})),
          .lacks = {{"schema", kNoSchema}},
          .build = [](const StepSpec& step) {
            return sink_of(step, load_connector<KafkaConnector>("kafka").outlet(
                                     topic_in(step.config, "producer_config_updates")));
          }};
}

std::unique_ptr<Source> pubsub_source(const StepSpec& step) {
  const Config& config = step.config;
  MessageReading reading = reading_in(config);
  reading.dated = !config["event_time"].is_scalar() && !config["event_time"]["field"];
  reading.timestamp_attribute = config["timestamp_attribute"].text_or("");
  if (!reading.dated && config["timestamp_attribute"]) {
    config["timestamp_attribute"].fail("`event_time` names a field for the time. Keep only one.");
  }
  PubSubReading options{.topic = config["topic"].text_or(""),
                        .subscription = config["subscription"].text_or(""),
                        .id_attribute = config["id_attribute"].text_or("")};
  if (const Config delay = config["resume_delay"]) options.resume_delay = delay.duration();
  return make_message_source(load_connector<PubSubConnector>("pubsub").inlet(std::move(options)),
                             std::move(reading));
}

StepType read_from_pubsub() {
  return {
      .name = "ReadFromPubSub",
      .summary = "Reads a Pub/Sub subscription.",
      .options = with_decoding(
          {{"subscription", Type::text, "`projects/PROJECT/subscriptions/NAME`."},
           {"topic", Type::text, "`projects/PROJECT/topics/NAME`, to have a subscription made."},
           {"attributes", Type::texts, "Attributes to add as fields."},
           {"attributes_map", Type::text, "A field to add, with all the attributes as JSON."},
           {"publish_time_field", Type::text, "A field to add, for the time of publishing."},
           {"id_attribute", Type::text, "Of messages with the same value here, one is kept."},
           {"timestamp_attribute", Type::text,
            "Holds the event's time, as milliseconds or RFC 3339. By default that is the time of "
            "publishing."},
           {"resume_delay", Type::duration,
            "How long a resumed job waits for old leases to lapse: 10s. Without windows, 0s will "
            "do."}}),
      .max_delay = kPubSubDisorder,
      .build = pubsub_source};
}

StepType write_to_pubsub() {
  return {
      .name = "WriteToPubSub",
      .summary = "Publishes each row to a Pub/Sub topic, with an id that never changes.",
      .options = with_encoding(
          {{"topic", Type::text, "`projects/PROJECT/topics/NAME`, which must exist.", kRequired},
           {"attributes", Type::texts, "Fields to send as attributes, and not in the payload."},
           {"id_attribute", Type::text, "The attribute for the id. `millrace_id` by default."},
           {"timestamp_attribute", Type::text, "An attribute for the time, in milliseconds."},
           {"publish_time_field", Type::text, "The field for that time, if not the present."}}),
      .lacks = {{"schema", kNoSchema}, {"attributes_map", "List the fields in `attributes`."}},
      .build = [](const StepSpec& step) {
        const Config& config = step.config;
        PubSubWriting options{.topic = config["topic"].text(),
                              .timestamp_attribute = config["timestamp_attribute"].text_or("")};
        options.id_attribute = config["id_attribute"].text_or(options.id_attribute);
        return sink_of(step, load_connector<PubSubConnector>("pubsub").outlet(std::move(options)));
      }};
}

}  // namespace

void add_broker_steps(Catalogue& catalogue) {
  for (StepType type :
       {read_from_kafka(), write_to_kafka(), read_from_pubsub(), write_to_pubsub()}) {
    type.lacks.emplace_back("format: AVRO", "Use JSON or PROTO, or take the bytes with RAW.");
    catalogue.add(std::move(type));
  }
}

}  // namespace millrace
