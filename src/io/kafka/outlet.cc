#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "host/clock.h"
#include "host/first_contact.h"
#include "io/kafka/client.h"
#include "io/kafka/topic_rules.h"
#include "io/reruns/rerun_rules.h"
#include "millrace/errors.h"

namespace millrace::kafka {
namespace {

/// How long a transaction may make no progress before it is given up and begun again.
constexpr int kStalledMs = 10'000;

Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> stable_offsets_only(Client& client) {
  rd_kafka_AdminOptions_t* options =
      rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS);
  client.check(rd_kafka_AdminOptions_set_require_stable_offsets(options, 1));
  return {options, {}};
}

/// Commits each run of epochs in one transaction, together with the last epoch's number. That is
/// kept as the offset of a consumer group, which spares the user a topic for it.
class KafkaOutlet final : public Outlet {
 public:
  explicit KafkaOutlet(KafkaTopic topic) : topic_(std::move(topic)) {
    check_options(topic_, {{"transactional.id", ""}, {"enable.idempotence", ""}, {"acks", ""}});
  }

  std::string describe() const override { return message("the Kafka topic `{}`", topic_.name); }

  void open(const SinkContext& context) override {
    id_ = message("millrace-{}-{}", context.run_id, to_hex(hash_bytes(context.step)));
    try {
      connect();
    } catch (const Unavailable& fault) {
      if (context.next_epoch == 1) first_contact_.failed(fault.what());
      throw;
    }
    // Kafka forgets an idle group, which matters only if an epoch is in doubt.
    if (committed_ == 0 && context.pending.empty()) committed_ = context.committed;
    check_progress(describe(), committed_, context);
    trusted_ = true;
  }

  Epoch begin() override {
    if (!is_settled_) connect();
    is_settled_ = false;
    client_->check(rd_kafka_begin_transaction(client_->get()));
    return committed_;
  }

  std::vector<Rejection> send(Epoch /*epoch*/, const Messages& messages) override {
    std::vector<Rejection> rejections;
    const Timestamp now = system_time();
    for (RowId index = 0; index < messages.size(); ++index) {
      if (std::optional<std::string> breach = rules_.breach(messages[index], now)) {
        rejections.push_back({index, Failure::rejected, *std::move(breach)});
        continue;
      }
      rd_kafka_resp_err_t code = produce(messages, index);
      for (; code == RD_KAFKA_RESP_ERR__QUEUE_FULL; code = produce(messages, index)) flush();
      if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        const std::size_t size = messages[index].payload.value_or(Messages::Slice{}).size;
        rejections.push_back({index, Failure::rejected,
                              message("a message of {} is too large for {}",
                                      format_size(static_cast<std::int64_t>(size)), describe())});
      } else if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        flush();
        client_->check(code);
      }
    }
    return rejections;
  }

  void commit(Epoch last) override {
    flush();
    const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group(
        rd_kafka_consumer_group_metadata_new(id_.c_str()));
    client_->check(rd_kafka_send_offsets_to_transaction(
        client_->get(), client_->places({{0, last}}).get(), group.get(), kStalledMs));
    client_->check(rd_kafka_commit_transaction(client_->get(), kStalledMs));
    committed_ = last;
    is_settled_ = true;
  }

  void abort() override {
    flush();
    client_->check(rd_kafka_abort_transaction(client_->get(), kStalledMs));
    is_settled_ = true;
  }

 private:
  // A new producer fences off the last and ends its transaction one way or the other, so this is
  // the answer to every fault, as it is to a crash.
  void connect() {
    Properties properties{{"transactional.id", id_},
                          {"transaction.timeout.ms", "300000"},
                          {"partitioner", "murmur2_random"},
                          {"queue.buffering.max.kbytes", "65536"},
                          {"retry.backoff.ms", "10"}};
    // librdkafka crashes if a client with no group asks for offsets while their coordinator moves.
    Client asker(RD_KAFKA_CONSUMER, topic_, {{"group.id", id_}}, trusted_);
    asker.count_partitions();
    if (!trusted_) rules_ = TopicRules(asker);
    if (const auto most = rules_.largest_message()) {
      properties["message.max.bytes"] = std::to_string(*most);
    }
    client_.emplace(RD_KAFKA_PRODUCER, topic_, std::move(properties), trusted_);
    client_->count_partitions();
    client_->check(rd_kafka_init_transactions(client_->get(), kStalledMs));
    committed_ = std::max(committed_, recorded_epoch(asker));
    is_settled_ = true;
  }

  Epoch recorded_epoch(Client& asker) const {
    const Event answer = asker.ask([&](rd_kafka_queue_t* answers) {
      auto* request =
          rd_kafka_ListConsumerGroupOffsets_new(id_.c_str(), asker.places({{0, 0}}).get());
      rd_kafka_ListConsumerGroupOffsets(asker.get(), &request, 1, stable_offsets_only(asker).get(),
                                        answers);
      rd_kafka_ListConsumerGroupOffsets_destroy(request);
    });
    std::size_t count = 0;
    const rd_kafka_group_result_t* group = *rd_kafka_ListConsumerGroupOffsets_result_groups(
        rd_kafka_event_ListConsumerGroupOffsets_result(answer.get()), &count);
    asker.check(rd_kafka_error_code(rd_kafka_group_result_error(group)));
    const rd_kafka_topic_partition_t& place = *rd_kafka_group_result_partitions(group)->elems;
    asker.check(place.err);
    return std::max<Epoch>(place.offset, 0);
  }

  rd_kafka_resp_err_t produce(const Messages& messages, std::size_t index) {
    const auto view = [&](std::optional<Messages::Slice> slice) {
      return slice ? messages.view(*slice) : std::string_view();
    };
    const Messages::Message& sent = messages[index];
    const std::string_view key = view(sent.key);
    const std::string_view payload = view(sent.payload);
    // Zero asks for the time of sending.
    const std::int64_t millis =
        sent.published.value_or(Timestamp{}).time_since_epoch().count() / 1000;
    Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers;
    for (const auto& [name, value] : messages.attributes(index)) {
      if (!headers) headers.reset(rd_kafka_headers_new(messages.attributes(index).size()));
      rd_kafka_header_add(headers.get(), view(name).data(), std::ssize(view(name)),
                          view(value).data(), std::ssize(view(value)));
    }
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_->get(), RD_KAFKA_VTYPE_RKT, client_->topic(), RD_KAFKA_VTYPE_MSGFLAGS,
        RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE,
        payload.data(), payload.size(), RD_KAFKA_VTYPE_TIMESTAMP, millis, RD_KAFKA_VTYPE_HEADERS,
        headers.get(), RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) std::ignore = headers.release();
    return code;
  }

  void flush() {
    int waiting = rd_kafka_outq_len(client_->get());
    while (rd_kafka_flush(client_->get(), kStalledMs) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      const int before = std::exchange(waiting, rd_kafka_outq_len(client_->get()));
      if (waiting >= before) client_->check(RD_KAFKA_RESP_ERR__TIMED_OUT);
    }
    const rd_kafka_resp_err_t fault = client_->delivery_fault();
    // A transaction that fails purges its messages, and gives the cause only to its next call.
    if (fault == RD_KAFKA_RESP_ERR__PURGE_QUEUE || fault == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) {
      client_->check(rd_kafka_begin_transaction(client_->get()));
    }
    client_->check(fault);
  }

  KafkaTopic topic_;
  /// Of both the transactions and the group.
  std::string id_;
  TopicRules rules_;
  std::optional<Client> client_;
  bool trusted_ = false;
  FirstContact first_contact_;
  /// No transaction is open or in doubt.
  bool is_settled_ = false;
  Epoch committed_ = 0;
};

}  // namespace

std::unique_ptr<Outlet> make_outlet(KafkaTopic topic) {
  return std::make_unique<KafkaOutlet>(std::move(topic));
}

}  // namespace millrace::kafka
