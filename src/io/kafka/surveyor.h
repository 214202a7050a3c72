#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "host/first_contact.h"
#include "io/kafka/client.h"

namespace millrace::kafka {

/// Does a consumer's slow errands, with a thread and connections of its own. It keeps asking where
/// each partition ends, which also finds new partitions and outages, and tells the group how far
/// the job has got.
class Surveyor {
 public:
  struct Survey {
    std::string topic_id;
    /// For each partition, the offset after its last stable record. Empty until first known.
    std::vector<std::int64_t> ends;
    /// From then on, `ends` no longer confirms that a partition has been read to its end.
    std::chrono::steady_clock::time_point stale_at;
    /// Why the last attempt failed, if it did.
    std::string outage;
  };

  /// Unless the run `has_reached` the topic before, it waits for it only so long.
  Surveyor(const KafkaTopic& topic, std::string group, bool has_reached);

  /// Throws any lasting fault.
  Survey latest();
  /// The offsets are only for lag monitors, so nothing waits for this or fails with it.
  void commit(Offsets offsets);

 private:
  void run(const std::stop_token& stop);
  Survey survey();
  void send_offsets(const Offsets& offsets);

  /// A client, and the queue on which its commits are answered.
  struct Link {
    Link(const KafkaTopic& topic, bool trusted)
        : client(RD_KAFKA_CONSUMER, topic, {}, trusted),
          answers(rd_kafka_queue_new(client.get())) {}

    Client client;
    Queue answers;
  };

  KafkaTopic topic_;
  std::optional<Link> link_;
  std::string group_;
  bool has_reached_;
  FirstContact first_contact_;
  std::mutex mutex_;
  Survey survey_;
  std::exception_ptr fault_;
  Offsets committed_;
  std::jthread thread_;
};

}  // namespace millrace::kafka
