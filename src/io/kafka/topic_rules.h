#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "io/kafka/client.h"

namespace millrace::kafka {

/// What a topic refuses. A broker fails a whole transaction for one such record and does not say
/// which, so they are weeded out before they are sent.
class TopicRules {
 public:
  /// Those of every topic, which are all that a user who may not describe its configs can know.
  TopicRules() = default;
  explicit TopicRules(Client& client);

  /// The value of `message.max.bytes` with which the client refuses what the broker would.
  std::optional<std::int64_t> largest_message() const { return largest_message_; }
  /// Why the topic would not take a record, its size aside.
  std::optional<std::string> breach(const Messages::Message& record, Timestamp now) const;

 private:
  std::optional<std::int64_t> largest_message_;
  bool needs_keys_ = false;
  std::int64_t most_ms_ahead_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ms_behind_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace millrace::kafka
