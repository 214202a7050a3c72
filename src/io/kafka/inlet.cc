#include <algorithm>

#include "base/text.h"
#include "io/kafka/fetcher.h"
#include "io/kafka/surveyor.h"
#include "millrace/bytes.h"

namespace millrace::kafka {
namespace {

/// A snapshot: its version, the topic's name and id, and the offset to read next in each partition.
struct Position {
  static constexpr std::uint8_t kVersion = 1;

  std::string topic;
  /// Empty until it is known.
  std::string topic_id;
  std::vector<std::int64_t> offsets;

  std::string bytes() const {
    std::string bytes;
    ByteWriter out(bytes);
    out.fixed(kVersion);
    out.text(topic);
    out.text(topic_id);
    for (const std::int64_t offset : offsets) out.signed_varint(offset);
    return bytes;
  }

  static Position of(std::string_view snapshot) {
    ByteReader in(snapshot);
    if (in.fixed<std::uint8_t>() != kVersion) {
      throw PipelineError("the state is not this Millrace's for Kafka. Start anew with --fresh.");
    }
    Position position{std::string(in.text()), std::string(in.text())};
    while (!in.done()) position.offsets.push_back(in.signed_varint());
    return position;
  }
};

std::string_view bytes_at(const void* start, std::size_t size) {
  return {static_cast<const char*>(start), size};
}

void add_record(const rd_kafka_message_t& record, Messages& messages) {
  Messages::Message& made = messages.add();
  made.position = record.offset;
  if (record.payload != nullptr) made.payload = messages.keep(bytes_at(record.payload, record.len));
  if (record.key != nullptr) made.key = messages.keep(bytes_at(record.key, record.key_len));
  constexpr std::int64_t kYear10000 = 253'402'300'800'000;
  const std::int64_t millis = rd_kafka_message_timestamp(&record, nullptr);
  if (millis >= 0 && millis < kYear10000) {
    made.published = Timestamp(std::chrono::milliseconds(millis));
  }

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

/// Reads every partition from the offsets in the checkpoint.
class KafkaInlet final : public Inlet, public Divisible {
 public:
  KafkaInlet(KafkaTopic topic, bool from_earliest)
      : topic_(std::move(topic)), from_earliest_(from_earliest), position_{topic_.name} {
    check_options(topic_, Fetcher::owned_properties());
  }

  bool reads(const std::string& source) const override {
    return source.starts_with(topic_.name + "/");
  }

  void keep_to(Share share) override { share_ = share; }

  std::string unite(std::span<const std::string> snapshots) const override {
    std::vector<Position> shares;
    for (const std::string& snapshot : snapshots) shares.push_back(Position::of(snapshot));
    // A share that has not yet heard of one of its partitions has read none of it.
    Position whole =
        std::ranges::max(shares, {}, [](const Position& share) { return share.offsets.size(); });
    for (std::size_t partition = 0; partition < whole.offsets.size(); ++partition) {
      const std::vector<std::int64_t>& own = shares[partition % shares.size()].offsets;
      if (partition < own.size()) whole.offsets[partition] = own[partition];
    }
    return whole.bytes();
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
    const auto group = topic_.properties.find("group.id");
    surveyor_.emplace(topic_, group == topic_.properties.end() ? kDefaultGroup : group->second,
                      /*has_reached=*/!position_.offsets.empty());
  }

  Backlog poll() override {
    const Surveyor::Survey survey = surveyor_->latest();
    Backlog backlog{.unopened = survey.ends.empty() || !survey.outage.empty(),
                    .waiting_for = survey.outage};
    if (survey.ends.empty()) return backlog;
    follow(survey);
    backlog.wants_checkpoint = start_is_unsaved_;

    const bool is_stale = std::chrono::steady_clock::now() >= survey.stale_at;
    std::int64_t behind = 0;
    for (PartitionId partition = 0; partition < survey.ends.size(); ++partition) {
      if (!share_.has(partition)) continue;
      const std::int64_t left = survey.ends[partition] - position_.offsets[partition];
      behind += std::max<std::int64_t>(std::min(left, survey.ends[partition]), 0);
      // Being past the end means that records came after the survey, or else that some are gone.
      const bool is_at_end = left == 0 || (left < 0 && is_confirmed_[partition]);
      if (is_stale || !is_at_end || fetcher_->queued(partition) > 0) {
        backlog.ready.push_back(partition);
      }
    }
    // A broker tells only offsets, so this is an estimate.
    if (records_read_ > 0) backlog.bytes_left = behind * (bytes_read_ / records_read_);
    return backlog;
  }

  Messages read(PartitionId partition) override {
    constexpr std::size_t kMostRecords = 16'384;
    Messages messages;
    const auto receive = [&](const rd_kafka_message_t& record) {
      if (messages.size() == 0 && record.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        const std::size_t expected = std::min(fetcher_->queued(partition), kMostRecords) + 1;
        messages.reserve(expected, record.len + record.key_len, chunk_bytes_);
      }
      take(record, partition, messages);
    };
    while (fetcher_->take(partition, receive)) {
      if (messages.byte_size() >= chunk_bytes_ || messages.size() >= kMostRecords) break;
    }
    if (messages.size() > 0) messages.source = message("{}/{}", topic_.name, partition);
    return messages;
  }

  std::string snapshot() override {
    start_is_unsaved_ = false;
    return position_.bytes();
  }

  void acknowledge(std::string_view snapshot) override {
    Offsets offsets;
    for (int partition = 0; const std::int64_t offset : Position::of(snapshot).offsets) {
      if (offset >= 0 && share_.has(partition)) offsets[partition] = offset;
      ++partition;
    }
    surveyor_->commit(std::move(offsets));
  }

 private:
  /// Sees to it that each of the topic's partitions is being fetched.
  void follow(const Surveyor::Survey& survey) {
    std::vector<std::int64_t>& offsets = position_.offsets;
    if (position_.topic_id.empty()) {
      position_.topic_id = survey.topic_id;
      if (!from_earliest_) offsets = survey.ends;
      start_is_unsaved_ = !from_earliest_;
    } else if (position_.topic_id != survey.topic_id) {
      throw JobError(
          message("the topic `{}` is not the one that the job has been reading: it was made anew, "
                  "or this is another cluster. Start a new run with --fresh.",
                  topic_.name));
    }
    // Like the surveyor's client, the fetcher is made anew after an outage.
    const bool is_back = std::exchange(was_down_, !survey.outage.empty()) && !was_down_;
    if (fetcher_ && !is_back && fetcher_->partitions() >= survey.ends.size()) {
      fetcher_->client().serve(0);
      return;
    }
    offsets.resize(std::max(offsets.size(), survey.ends.size()), RD_KAFKA_OFFSET_BEGINNING);
    is_confirmed_.resize(offsets.size());
    fetcher_.emplace(topic_, offsets, share_, 16 * chunk_bytes_);
  }

  void take(const rd_kafka_message_t& record, PartitionId partition, Messages& messages) {
    std::int64_t& next = position_.offsets[partition];
    switch (record.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR:
        add_record(record, messages);
        next = record.offset + 1;
        ++records_read_;
        bytes_read_ += static_cast<std::int64_t>(record.len + record.key_len);
        is_confirmed_[partition] = true;
        return;
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        // The end may lie past the last record, since transactions' markers take up offsets.
        next = std::max(next, record.offset);
        is_confirmed_[partition] = true;
        return;
      case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        fetcher_->client().check(record.err);
        return;
      // The surveyor tells whether these last.
      case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID:
      case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      case RD_KAFKA_RESP_ERR__TRANSPORT:
      case RD_KAFKA_RESP_ERR__TIMED_OUT: return;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        throw JobError(message(
            "partition {} of the topic `{}` no longer has offset {}, where the job had got to: its "
            "records expired unread, or the brokers lost some. Start a new run with --fresh.",
            partition, topic_.name, next));
      default:
        throw JobError(message("cannot read partition {} of the topic `{}` at offset {}: {}.",
                               partition, topic_.name, next, rd_kafka_message_errstr(&record)));
    }
  }

  KafkaTopic topic_;
  bool from_earliest_;
  Share share_;
  Position position_;
  /// A crash now would let a run that starts at the newest record start later.
  bool start_is_unsaved_ = false;
  bool was_down_ = false;
  std::int64_t chunk_bytes_ = 0;
  std::int64_t records_read_ = 0;
  std::int64_t bytes_read_ = 0;
  /// For each partition, whether the broker has accepted the offset that this process began at.
  std::vector<bool> is_confirmed_;
  std::optional<Fetcher> fetcher_;
  std::optional<Surveyor> surveyor_;
};

}  // namespace

std::unique_ptr<Inlet> make_inlet(KafkaTopic topic, bool from_earliest) {
  return std::make_unique<KafkaInlet>(std::move(topic), from_earliest);
}

}  // namespace millrace::kafka
