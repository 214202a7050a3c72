#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/messages/broker.h"

namespace millrace {

struct KafkaTopic {
  std::string bootstrap_servers;
  std::string name;
  /// librdkafka's properties. They may hold secrets: never print or store a value.
  std::map<std::string, std::string> properties;
};

/// The module "kafka". Its functions touch no server, and throw PipelineError.
struct KafkaConnector {
  /// A new run starts at the oldest record that the topic keeps, or else after its newest.
  std::unique_ptr<Inlet> (*inlet)(KafkaTopic topic, bool from_earliest);
  std::unique_ptr<Outlet> (*outlet)(KafkaTopic topic);
};

}  // namespace millrace
