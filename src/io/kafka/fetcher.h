#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "graph/placement.h"
#include "io/kafka/client.h"

namespace millrace::kafka {

/// A consumer that keeps a queue of records filled for each partition, so that the engine can
/// choose which to read. It is told where to start, and joins no group's rebalances.
class Fetcher {
 public:
  /// Users may not set these.
  static const Properties& owned_properties();

  /// Starts each partition of the share at its offset. All the queues hold about `memory` bytes.
  Fetcher(const KafkaTopic& topic, const std::vector<std::int64_t>& offsets, Share share,
          std::int64_t memory);

  std::size_t partitions() const { return queues_.size(); }
  /// How many records, faults and notices of its end are waiting in a partition's queue.
  std::size_t queued(PartitionId partition) const {
    return rd_kafka_queue_length(queues_[partition].get());
  }
  /// Hands over a few of those, without waiting. False if there are none.
  bool take(PartitionId partition, const std::function<void(const rd_kafka_message_t&)>& receive);

  Client& client() { return client_; }

 private:
  Client client_;
  std::vector<Queue> queues_;
};

}  // namespace millrace::kafka
