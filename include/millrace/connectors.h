#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "millrace/io.h"

// Kafka, Pub/Sub, Postgres and BigQuery. Each field means what the option of that name means in a
// pipeline file, and is left out while it is empty. docs/connectors/ has a page for each system.
//
// A source's struct is its schema. `schema` stands in for it with Rows, or to say more than a C++
// type can, as TIMESTAMP_MILLIS does.

namespace millrace {

/// The keys and values of a map.
using TextPairs = std::vector<std::pair<std::string, std::string>>;

/// What a message holds. By default that is the text of a std::string, the bytes of a Bytes, and
/// JSON for any other element.
struct MessageFormat {
  static MessageFormat json() { return {"JSON"}; }
  static MessageFormat csv(char delimiter = ',') { return {"CSV", {delimiter}}; }
  /// The field `payload`, as Bytes.
  static MessageFormat raw() { return {"RAW"}; }
  /// The field `payload`, as text.
  static MessageFormat string() { return {"STRING"}; }
  static MessageFormat proto(std::string descriptor_set, std::string message) {
    return {"PROTO", {}, std::move(descriptor_set), std::move(message)};
  }

  std::string name{};
  std::string delimiter{};
  std::string file_descriptor_path{};
  std::string message_name{};
};

/// What a sink that can refuse single elements gives back.
class Written {
 public:
  explicit Written(detail::Node sink) : sink_(sink) {}

  /// The elements that it refuses, in place of the pipeline's dead letters.
  PCollection<DeadLetter> errors() const { return PCollection<Row>(sink_).errors(); }

 private:
  detail::Node sink_;
};

namespace detail {

/// One key of a step's `config`.
struct Setting {
  const char* name;
  std::variant<std::string, std::vector<std::string>, TextPairs> value;
};

struct ConnectorInput {
  const char* type;
  std::vector<Setting> settings;
  std::string schema;
  TimeField event_time;

  // For a broker:

  std::optional<MessageFormat> format{};
  /// The settings that add fields, which are therefore no part of the payload.
  std::vector<Setting> envelope{};
};

/// `element` is null for Rows.
Node add_connector_source(Builder& builder, const Type* element, ConnectorInput input);

template <class T>
PCollection<T> read_connector(const Pipeline& pipeline, ConnectorInput input) {
  const Type* element = nullptr;
  if constexpr (!std::same_as<T, Row>) element = &type_of<T>();
  return PCollection<T>(add_connector_source(pipeline.builder(), element, std::move(input)));
}

std::string as_setting(std::optional<Duration> duration);

}  // namespace detail

template <class T = Row>
struct ReadFromKafka {
  /// `host:port`, or several with commas between.
  std::string bootstrap_servers;
  std::string topic;
  MessageFormat format{};
  std::string schema{};
  TimeField event_time{};
  /// These three name fields that come from the record's key, headers and timestamp.
  Field key_field{};
  Fields headers{};
  Field publish_time_field{};
  /// A new run starts after the newest record, rather than at the oldest.
  bool from_latest = false;
  /// librdkafka's properties. `${NAME}` in a value is taken from the environment.
  TextPairs consumer_config{};

  PCollection<T> begin(const Pipeline& pipeline) const {
    return detail::read_connector<T>(
        pipeline, {"ReadFromKafka",
                   {{"bootstrap_servers", bootstrap_servers},
                    {"topic", topic},
                    {"auto_offset_reset_config", from_latest ? "latest" : "earliest"},
                    {"consumer_config", consumer_config}},
                   schema,
                   event_time,
                   format,
                   {{"key_field", key_field.name},
                    {"headers", headers.names},
                    {"publish_time_field", publish_time_field.name}}});
  }
};

struct WriteToKafka {
  std::string bootstrap_servers;
  std::string topic;
  MessageFormat format{};
  Field key_field{};
  /// These fields are sent as headers, and not in the payload.
  Fields headers{};
  Field publish_time_field{};
  TextPairs producer_config_updates{};

  Written expand(const AnyCollection& input) const;
};

template <class T = Row>
struct ReadFromPubSub {
  /// `projects/PROJECT/subscriptions/NAME`.
  std::string subscription{};
  /// `projects/PROJECT/topics/NAME`, to have a subscription made instead.
  std::string topic{};
  MessageFormat format{};
  std::string schema{};
  TimeField event_time{};
  /// These three name fields that come from the message's attributes and time of publishing.
  Fields attributes{};
  Field attributes_map{};
  Field publish_time_field{};
  /// Of messages with the same value in this attribute, one is kept.
  std::string id_attribute{};
  std::string timestamp_attribute{};
  /// How long a resumed job waits for old leases to lapse.
  std::optional<Duration> resume_delay{};

  PCollection<T> begin(const Pipeline& pipeline) const {
    return detail::read_connector<T>(pipeline,
                                     {"ReadFromPubSub",
                                      {{"subscription", subscription},
                                       {"topic", topic},
                                       {"id_attribute", id_attribute},
                                       {"timestamp_attribute", timestamp_attribute},
                                       {"resume_delay", detail::as_setting(resume_delay)}},
                                      schema,
                                      event_time,
                                      format,
                                      {{"attributes", attributes.names},
                                       {"attributes_map", attributes_map.name},
                                       {"publish_time_field", publish_time_field.name}}});
  }
};

struct WriteToPubSub {
  /// `projects/PROJECT/topics/NAME`.
  std::string topic;
  MessageFormat format{};
  /// These fields are sent as attributes, and not in the payload.
  Fields attributes{};
  /// The attribute whose value stays the same if a message is sent again: `millrace_id` by default.
  std::string id_attribute{};
  std::string timestamp_attribute{};
  Field publish_time_field{};

  Written expand(const AnyCollection& input) const;
};

/// Reads a table or a query, once.
template <class T = Row>
struct ReadFromPostgres {
  /// In libpq's form or JDBC's. In these three, `${NAME}` is taken from the environment.
  std::string url;
  std::string username{};
  std::string password{};
  /// One of these two.
  std::string table{};
  std::string query{};
  std::string schema{};
  TimeField event_time{};

  PCollection<T> begin(const Pipeline& pipeline) const {
    return detail::read_connector<T>(pipeline, {"ReadFromPostgres",
                                                {{"url", url},
                                                 {"username", username},
                                                 {"password", password},
                                                 {"table", table},
                                                 {"query", query}},
                                                schema,
                                                event_time});
  }
};

struct WriteToPostgres {
  std::string url;
  std::string username{};
  std::string password{};
  std::string table;
  /// An element replaces any row with the same values in these fields.
  Fields key{};
  /// With a key: the row with the greater value here wins, rather than the later one.
  Field order_by{};
  /// A new run removes the rows of earlier runs.
  bool truncate = false;
  /// If false, a missing table is refused.
  bool create_if_needed = true;

  Written expand(const AnyCollection& input) const;
};

struct WriteToBigQuery {
  struct Partitioning {
    /// Without it, rows go by when they reach the table.
    Field field{};
    /// HOUR, DAY, MONTH or YEAR.
    std::string type = "DAY";
  };

  /// `project:dataset.table`.
  std::string table;
  /// These four are as for WriteToPostgres.
  Fields key{};
  Field order_by{};
  bool truncate = false;
  bool create_if_needed = true;
  /// These three shape a table that the sink creates.
  std::string schema{};
  std::optional<Partitioning> time_partitioning{};
  Fields clustering_fields{};

  Written expand(const AnyCollection& input) const;
};

}  // namespace millrace
