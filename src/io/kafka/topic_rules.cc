#include "io/kafka/topic_rules.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "base/units.h"

namespace millrace::kafka {
namespace {

/// Empty if this user may not ask.
Properties configs_of(Client& client) {
  const Event answer = client.ask([&](rd_kafka_queue_t* answers) {
    auto* resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, rd_kafka_topic_name(client.topic()));
    rd_kafka_DescribeConfigs(client.get(), &resource, 1, nullptr, answers);
    rd_kafka_ConfigResource_destroy(resource);
  });
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* resource = *rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(answer.get()), &count);
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(resource, &count);
  Properties configs;
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr) configs[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return configs;
}

}  // namespace

TopicRules::TopicRules(Client& client) {
  Properties configs = configs_of(client);
  const auto lower_to = [&](const std::string& name, std::int64_t& limit) {
    if (configs.contains(name)) limit = std::min<std::int64_t>(limit, std::stoll(configs[name]));
  };
  if (configs.contains("max.message.bytes")) {
    constexpr std::int64_t kBatchHeader = 61;
    std::int64_t batch = 64 * kMiB;
    lower_to("max.message.bytes", batch);
    largest_message_ = std::max(batch - kBatchHeader, kKiB);
  }
  needs_keys_ = configs["cleanup.policy"].contains("compact");
  if (configs["message.timestamp.type"] != "CreateTime") return;
  lower_to("message.timestamp.after.max.ms", most_ms_ahead_);
  lower_to("message.timestamp.before.max.ms", most_ms_behind_);
  // Before Kafka 3.6, one limit served for both.
  lower_to("message.timestamp.difference.max.ms", most_ms_ahead_);
  lower_to("message.timestamp.difference.max.ms", most_ms_behind_);
}

std::optional<std::string> TopicRules::breach(const Messages::Message& record,
                                              Timestamp now) const {
  using std::chrono::milliseconds;
  if (needs_keys_ && !record.key) {
    return "the topic is compacted, so a record needs a `key_field` that is not NULL";
  }
  if (!record.published) return std::nullopt;
  if (*record.published < Timestamp(milliseconds(1))) {
    return "a record's timestamp must be after the start of 1970";
  }
  const std::int64_t ahead = (*record.published - now) / milliseconds(1);
  if (ahead <= most_ms_ahead_ && -ahead <= most_ms_behind_) return std::nullopt;
  return message("the topic takes no timestamp over {} in the {}",
                 format_duration(milliseconds(ahead > 0 ? most_ms_ahead_ : most_ms_behind_)),
                 ahead > 0 ? "future" : "past");
}

}  // namespace millrace::kafka
