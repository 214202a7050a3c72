#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "graph/source.h"
#include "io/pubsub/service.h"

namespace millrace::pubsub {

/// Keeps a stream of a subscription open, and holds each message's lease until it is released.
/// When destroyed, it gives back the messages that have not been.
class Subscriber {
 public:
  static constexpr std::int64_t kMostUnacknowledged = 50'000;

  struct Plan {
    std::string subscription;
    /// If set, the subscription is first made on this topic.
    std::string topic;
    /// How long to wait before the first pull.
    Duration delay{0};
    std::int64_t most_queued_bytes = 0;
  };

  explicit Subscriber(Plan plan);

  /// Its one partition is 0. Throws any lasting fault.
  Backlog backlog();
  /// The subscription is known to exist.
  bool is_subscribed();
  /// About that many bytes of the oldest messages that have arrived.
  std::vector<Message> take(std::int64_t bytes);
  /// Acknowledges so many more of the messages taken, in their order.
  void release(std::int64_t count);

 private:
  using Instant = std::chrono::steady_clock::time_point;

  void keep_pulling(const std::stop_token& stop);
  void pull(const std::stop_token& stop);
  void receive(std::vector<Message> messages, const std::stop_token& stop);
  void keep_leases(const std::stop_token& stop);
  void send_acknowledgements();
  void lease_all(Duration length);
  std::int64_t unacknowledged() const;

  Plan plan_;
  Service service_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// A message is queued, then taken, then released. Only its ack id outlasts the first.
  std::deque<Message> queued_;
  std::int64_t queued_bytes_ = 0;
  std::deque<std::string> taken_;
  std::deque<std::string> released_;

  bool is_subscribed_;
  /// The service has let this job in.
  bool trusted_ = false;
  /// When the stream opened or last delivered. Unset while there is none, or it is not being read.
  std::optional<Instant> heard_;
  std::string outage_;
  std::string ack_outage_;
  std::exception_ptr fault_;

  std::jthread keeper_;
  std::jthread puller_;
};

}  // namespace millrace::pubsub
