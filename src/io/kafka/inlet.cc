#include <array>
#include <span>

#include "base/text.h"
#include "io/kafka/client.h"
#include "io/kafka/surveyor.h"
#include "millrace/bytes.h"

namespace millrace::kafka {
namespace {

using Record = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

const Properties kOwnedByConsumer{{"enable.auto.commit", "false"},
                                  {"enable.auto.offset.store", "false"},
                                  {"enable.partition.eof", "true"},
                                  {"auto.offset.reset", "error"}};

// Each partition has a queue of its own, so these are smaller and quicker than librdkafka's.
const Properties kDefaults{{"group.id", "millrace"},
                           {"queued.max.messages.kbytes", "8192"},
                           {"fetch.queue.backoff.ms", "5"},
                           {"fetch.wait.max.ms", "50"}};

/// A snapshot: its version, the topic, and the offset to read next in each partition.
struct Position {
  static constexpr std::uint8_t kVersion = 1;

  std::string topic;
  std::vector<std::int64_t> offsets;

  std::string bytes() const {
    std::string bytes;
    ByteWriter out(bytes);
    out.fixed(kVersion);
    out.text(topic);
    for (const std::int64_t offset : offsets) out.signed_varint(offset);
    return bytes;
  }

  static Position of(std::string_view snapshot) {
    ByteReader in(snapshot);
    if (in.fixed<std::uint8_t>() != kVersion) {
      throw PipelineError("the state is not this Millrace's for Kafka. Start anew with --fresh.");
    }
    Position position{std::string(in.text())};
    while (!in.done()) position.offsets.push_back(in.signed_varint());
    return position;
  }
};

std::string_view bytes_at(const void* start, std::size_t size) {
  return {static_cast<const char*>(start), size};
}

void add_record(const rd_kafka_message_t& record, Messages& messages) {
  const auto keep = [&](const void* start, std::size_t size) {
    return start == nullptr ? std::nullopt : std::optional(messages.keep(bytes_at(start, size)));
  };
  Messages::Message made{keep(record.payload, record.len), keep(record.key, record.key_len),
                         record.offset};
  constexpr std::int64_t kYear10000 = 253'402'300'800'000;
  const std::int64_t millis = rd_kafka_message_timestamp(&record, nullptr);
  if (millis >= 0 && millis < kYear10000) {
    made.published = Timestamp(std::chrono::milliseconds(millis));
  }
  messages.add(made);

  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&record, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  for (std::size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    rd_kafka_header_get_all(headers, index, &name, &value, &size);
    if (value != nullptr) messages.add_attribute(name, bytes_at(value, size));
  }
}

/// Reads every partition from the offsets in the checkpoint, so it joins no group's rebalances.
class KafkaInlet final : public Inlet {
 public:
  KafkaInlet(KafkaTopic topic, bool from_earliest)
      : topic_(std::move(topic)), from_earliest_(from_earliest), position_{topic_.name} {
    check_options(topic_, kOwnedByConsumer);
  }

  void open(const SourceContext& context) override {
    chunk_bytes_ = context.chunk_bytes;
    if (!context.snapshot.empty()) position_ = Position::of(context.snapshot);
    if (position_.topic != topic_.name) {
      throw PipelineError(
          message("the job has been reading the topic `{}`, and cannot resume on "
                  "`{}`. Start a new run with --fresh.",
                  position_.topic, topic_.name));
    }
    Properties properties = kDefaults;
    properties.insert_range(kOwnedByConsumer);
    client_.emplace(RD_KAFKA_CONSUMER, topic_, std::move(properties));
    surveyor_.emplace(*client_, topic_.name);
  }

  Backlog poll() override {
    const auto [ends, outage] = surveyor_->latest();
    if (position_.offsets.empty() && !from_earliest_ && !ends.empty()) {
      position_.offsets = ends;
      start_is_unsaved_ = true;
    }
    if (queues_.size() < ends.size()) assign(std::ssize(ends));

    Backlog backlog{.unopened = ends.empty() || !outage.empty(),
                    .wants_checkpoint = start_is_unsaved_,
                    .waiting_for = outage};
    for (PartitionId partition = 0; partition < ends.size(); ++partition) {
      // One that is past the end is soon told so by the broker, unless the survey was stale.
      if (position_.offsets[partition] != ends[partition] ||
          rd_kafka_queue_length(queues_[partition].get()) > 0) {
        backlog.ready.push_back(partition);
      }
    }
    return backlog;
  }

  Messages read(PartitionId partition) override {
    constexpr std::size_t kMostRecords = 16'384;
    Messages messages;
    std::array<rd_kafka_message_t*, 64> taken{};
    std::array<Record, taken.size()> records;
    while (messages.byte_size() < chunk_bytes_ && messages.size() < kMostRecords) {
      const auto count =
          rd_kafka_consume_batch_queue(queues_[partition].get(), 0, taken.data(), taken.size());
      if (count <= 0) break;
      for (int index = 0; index < count; ++index) records[index].reset(taken[index]);
      for (const Record& record : std::span(records).first(count))
        take(*record, partition, messages);
    }
    if (messages.size() > 0) messages.source = message("{}/{}", topic_.name, partition);
    return messages;
  }

  std::string snapshot() override {
    start_is_unsaved_ = false;
    return position_.bytes();
  }

  void acknowledge(std::string_view snapshot) override {
    std::map<int, std::int64_t> offsets;
    for (int partition = 0; const std::int64_t offset : Position::of(snapshot).offsets) {
      if (offset >= 0) offsets[partition] = offset;
      ++partition;
    }
    surveyor_->commit(std::move(offsets));
  }

 private:
  void assign(std::int64_t partitions) {
    std::vector<std::int64_t>& offsets = position_.offsets;
    if (std::ssize(offsets) < partitions) offsets.resize(partitions, RD_KAFKA_OFFSET_BEGINNING);
    std::map<int, std::int64_t> added;
    for (auto partition = static_cast<int>(queues_.size()); partition < partitions; ++partition) {
      queues_.emplace_back(
          rd_kafka_queue_get_partition(client_->get(), topic_.name.c_str(), partition));
      // Or its records would go to the one queue that all partitions share.
      rd_kafka_queue_forward(queues_.back().get(), nullptr);
      added[partition] = offsets[partition];
    }
    const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(
        rd_kafka_incremental_assign(client_->get(), places(topic_.name, added).get()));
    if (error) {
      throw JobError(message("cannot read the topic `{}`: {}.", topic_.name,
                             rd_kafka_error_string(error.get())));
    }
  }

  void take(const rd_kafka_message_t& record, PartitionId partition, Messages& messages) {
    std::int64_t& next = position_.offsets[partition];
    switch (record.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        add_record(record, messages);
        next = record.offset + 1;
        return;
      // The end may lie past the last record, since transactions' markers take up offsets.
      case RD_KAFKA_RESP_ERR__PARTITION_EOF: next = std::max(next, record.offset); return;
      // The surveyor tells whether these last.
      case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      case RD_KAFKA_RESP_ERR__TRANSPORT:
      case RD_KAFKA_RESP_ERR__TIMED_OUT: return;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        throw JobError(message(
            "partition {} of the topic `{}` no longer has offset {}, where the job had got to: its "
            "records expired unread, or the topic was replaced. Start a new run with --fresh.",
            partition, topic_.name, next));
      default:
        throw JobError(message("cannot read partition {} of the topic `{}` at offset {}: {}.",
                               partition, topic_.name, next, rd_kafka_message_errstr(&record)));
    }
  }

  KafkaTopic topic_;
  bool from_earliest_;
  Position position_;
  /// A crash now would let a run that starts at the newest record start later.
  bool start_is_unsaved_ = false;
  std::int64_t chunk_bytes_ = 0;
  std::optional<Client> client_;
  std::vector<Queue> queues_;
  std::optional<Surveyor> surveyor_;
};

}  // namespace

std::unique_ptr<Inlet> make_inlet(KafkaTopic topic, bool from_earliest) {
  return std::make_unique<KafkaInlet>(std::move(topic), from_earliest);
}

}  // namespace millrace::kafka
