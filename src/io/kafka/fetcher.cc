#include "io/kafka/fetcher.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/units.h"

namespace millrace::kafka {
namespace {

/// librdkafka's limits are for each queue, and its waits suit one queue for all partitions.
Properties fetching_properties(std::int64_t bytes_a_queue) {
  constexpr std::int64_t kRecordOverhead = 256;
  const std::int64_t bytes = std::clamp(bytes_a_queue, 32 * kKiB, 4 * kMiB);
  Properties properties = Fetcher::owned_properties();
  properties.insert({{"group.id", kDefaultGroup},
                     {"queued.max.messages.kbytes", std::to_string(bytes / kKiB)},
                     {"queued.min.messages", std::to_string(bytes / kRecordOverhead)},
                     {"max.partition.fetch.bytes", std::to_string(std::min(bytes, kMiB))},
                     {"fetch.queue.backoff.ms", "2"},
                     {"fetch.wait.max.ms", "50"}});
  return properties;
}

}  // namespace

const Properties& Fetcher::owned_properties() {
  static const Properties owned{{"enable.auto.commit", "false"},
                                {"enable.auto.offset.store", "false"},
                                {"enable.partition.eof", "true"},
                                {"auto.offset.reset", "error"}};
  return owned;
}

Fetcher::Fetcher(const KafkaTopic& topic, const std::vector<std::int64_t>& offsets, Share share,
                 std::int64_t memory)
    : client_(RD_KAFKA_CONSUMER, topic, fetching_properties(memory / std::ssize(offsets))) {
  Offsets starts;
  for (int partition = 0; partition < std::ssize(offsets); ++partition) {
    queues_.emplace_back(
        rd_kafka_queue_get_partition(client_.get(), topic.name.c_str(), partition));
    // Or its records would go to the one queue that all partitions share.
    rd_kafka_queue_forward(queues_.back().get(), nullptr);
    if (share.has(partition)) starts[partition] = offsets[partition];
  }
  client_.check(rd_kafka_assign(client_.get(), client_.places(starts).get()));
}

bool Fetcher::take(PartitionId partition,
                   const std::function<void(const rd_kafka_message_t&)>& receive) {
  std::array<rd_kafka_message_t*, 64> taken{};
  const auto count =
      rd_kafka_consume_batch_queue(queues_[partition].get(), 0, taken.data(), taken.size());
  if (count <= 0) return false;
  std::array<Owned<rd_kafka_message_t, rd_kafka_message_destroy>, taken.size()> records;
  for (int index = 0; index < count; ++index) records[index].reset(taken[index]);
  for (const auto& record : std::span(records).first(count)) receive(*record);
  return true;
}

}  // namespace millrace::kafka
