// The typed connectors become the `config` of a pipeline file's steps, so one piece of code checks
// and builds both.

#include <algorithm>

#include <arrow/type.h>

#include "base/text.h"
#include "millrace/connectors.h"
#include "sdk/objects.h"
#include "sdk/yaml_step.h"
#include "yaml/yaml_node.h"

namespace millrace {
namespace {

using detail::Setting;
using Settings = std::vector<Setting>;

YamlNode::Ptr node_of(const std::string& text) {
  return std::make_shared<YamlNode>(YamlNode{.form = YamlNode::Form::scalar, .text = text});
}

YamlNode::Ptr node_of(const std::vector<std::string>& texts) {
  YamlNode list{.form = YamlNode::Form::list};
  for (const std::string& text : texts) list.items.push_back(node_of(text));
  return std::make_shared<YamlNode>(std::move(list));
}

YamlNode::Ptr node_of(const TextPairs& pairs) {
  YamlNode map{.form = YamlNode::Form::map};
  for (const auto& [key, value] : pairs) map.members.push_back({node_of(key), node_of(value)});
  return std::make_shared<YamlNode>(std::move(map));
}

Config config_of(const Settings& settings) {
  YamlNode map{.form = YamlNode::Form::map};
  for (const Setting& setting : settings) {
    const auto add = [&](const auto& value) {
      if (!value.empty()) map.members.push_back({node_of(setting.name), node_of(value)});
    };
    std::visit(add, setting.value);
  }
  return {std::make_shared<YamlNode>(std::move(map)), "`config`"};
}

detail::Node add_connector(detail::Builder& builder, const char* type, const Settings& settings,
                           std::optional<detail::Node> input, const TimeField& time = {}) {
  const Catalogue catalogue = Catalogue::standard();
  const StepType& step = *catalogue.find(type);
  const Config config = config_of(settings);
  step.check(config);
  EventTime event_time = detail::event_time_of(time);
  if (!event_time.max_delay) event_time.max_delay = step.max_delay;
  return detail::add_catalogued(builder, step, config, input, std::move(event_time));
}

std::string short_form(const arrow::FieldVector& fields);

/// As type_name(), but it keeps which fields are required.
std::string short_form(const arrow::DataType& type) {
  switch (kind_of(type)) {
    case Kind::record: return message("STRUCT<{}>", short_form(type.fields()));
    case Kind::list: return message("ARRAY<{}>", short_form(*type.field(0)->type()));
    default: return type_name(type);
  }
}

std::string short_form(const arrow::FieldVector& fields) {
  std::vector<std::string> parts;
  for (const auto& field : fields) {
    parts.push_back(message("{}:{}{}", field->name(), short_form(*field->type()),
                            field->nullable() ? "" : " NOT NULL"));
  }
  return join(parts);
}

/// The element's fields, less those that `envelope` adds.
std::string declared_schema(const detail::Type& element, const Settings& envelope) {
  arrow::FieldVector fields = detail::schema_of(element, detail::Required::yes)->fields();
  for (const Config::Entry& entry : config_of(envelope).entries()) {
    std::erase_if(fields, [added = entry.value.texts()](const auto& field) {
      return std::ranges::contains(added, field->name());
    });
  }
  return short_form(fields);
}

/// `rows` is null if nothing is known of them.
MessageFormat format_for(const SchemaPtr& rows, const MessageFormat& given) {
  if (!given.name.empty()) return given;
  const std::string fields = rows ? describe(*rows) : "";
  if (fields == "element:STRING") return MessageFormat::string();
  return fields == "element:BYTES" ? MessageFormat::raw() : MessageFormat::json();
}

Settings settings_of(const MessageFormat& format) {
  return {{"format", format.name},
          {"delimiter", format.delimiter},
          {"file_descriptor_path", format.file_descriptor_path},
          {"message_name", format.message_name}};
}

Written add_message_sink(const AnyCollection& input, const char* type, const MessageFormat& format,
                         Settings settings) {
  settings.append_range(settings_of(format_for(detail::shape_of(input.node()).schema, format)));
  return Written(add_connector(input.builder(), type, settings, input.node()));
}

Written add_table_sink(const AnyCollection& input, const char* type, const auto& sink,
                       Settings settings) {
  settings.append_range(Settings{
      {"table", sink.table},
      {"key", sink.key.names},
      {"order_by", sink.order_by.name},
      {"write_disposition", sink.truncate ? "WRITE_TRUNCATE" : "WRITE_APPEND"},
      {"create_disposition", sink.create_if_needed ? "CREATE_IF_NEEDED" : "CREATE_NEVER"}});
  return Written(add_connector(input.builder(), type, settings, input.node()));
}

}  // namespace

namespace detail {

Node add_connector_source(Builder& builder, const Type* element, ConnectorInput input) {
  // A plain value has no name by which to pick a table's column.
  bool declares = element != nullptr && element->form == Type::Form::record;
  if (input.format) {
    const MessageFormat format =
        format_for(element == nullptr ? nullptr : schema_of(*element), *input.format);
    declares = element != nullptr && (format.name == "JSON" || format.name == "CSV");
    input.settings.append_range(settings_of(format));
  }
  if (declares && input.schema.empty()) input.schema = declared_schema(*element, input.envelope);
  input.settings.append_range(input.envelope);
  input.settings.push_back({"schema", input.schema});
  input.settings.push_back({"event_time", input.event_time.field.name});
  const Node rows =
      add_connector(builder, input.type, input.settings, std::nullopt, input.event_time);
  return element == nullptr ? rows : convert(rows, *element);
}

std::string as_setting(std::optional<Duration> duration) {
  return duration ? message("{}us", duration->count()) : "";
}

}  // namespace detail

Written WriteToKafka::expand(const AnyCollection& input) const {
  return add_message_sink(input, "WriteToKafka", format,
                          {{"bootstrap_servers", bootstrap_servers},
                           {"topic", topic},
                           {"key_field", key_field.name},
                           {"headers", headers.names},
                           {"publish_time_field", publish_time_field.name},
                           {"producer_config_updates", producer_config_updates}});
}

Written WriteToPubSub::expand(const AnyCollection& input) const {
  return add_message_sink(input, "WriteToPubSub", format,
                          {{"topic", topic},
                           {"attributes", attributes.names},
                           {"id_attribute", id_attribute},
                           {"timestamp_attribute", timestamp_attribute},
                           {"publish_time_field", publish_time_field.name}});
}

Written WriteToPostgres::expand(const AnyCollection& input) const {
  return add_table_sink(input, "WriteToPostgres", *this,
                        {{"url", url}, {"username", username}, {"password", password}});
}

Written WriteToBigQuery::expand(const AnyCollection& input) const {
  TextPairs partitioning;
  if (time_partitioning) {
    partitioning = {{"field", time_partitioning->field.name}, {"type", time_partitioning->type}};
  }
  return add_table_sink(input, "WriteToBigQuery", *this,
                        {{"schema", schema},
                         {"time_partitioning", partitioning},
                         {"clustering_fields", clustering_fields.names}});
}

}  // namespace millrace
