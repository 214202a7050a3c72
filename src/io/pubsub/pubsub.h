#pragma once

#include <memory>
#include <string>

#include "io/messages/broker.h"

namespace millrace {

/// How long Pub/Sub leaves a message with a job that has gone silent.
inline constexpr Duration kPubSubLease = std::chrono::seconds(10);
/// How far out of order messages are taken to be, unless the pipeline says.
inline constexpr Duration kPubSubDisorder = 3 * kPubSubLease;

struct PubSubReading {
  /// One of these two. Given a topic, a new run makes a subscription of its own.
  std::string topic;
  std::string subscription;
  /// If set, it tells messages apart in place of Pub/Sub's own id.
  std::string id_attribute;
  /// A resumed job waits this long for the last run's leases to lapse. Otherwise newer messages
  /// would overtake the leased ones, and make them late.
  Duration resume_delay = kPubSubLease;
};

struct PubSubWriting {
  std::string topic;
  /// Holds an id that is the same however often a message is sent.
  std::string id_attribute = "millrace_id";
  /// If set, it holds the message's time, in milliseconds since 1970.
  std::string timestamp_attribute;
};

/// The module "pubsub". Its functions touch no server, and throw PipelineError.
struct PubSubConnector {
  std::unique_ptr<Inlet> (*inlet)(PubSubReading options);
  std::unique_ptr<Outlet> (*outlet)(PubSubWriting options);
};

}  // namespace millrace
