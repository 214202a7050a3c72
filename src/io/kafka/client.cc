#include "io/kafka/client.h"

#include <algorithm>
#include <array>
#include <thread>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::kafka {
namespace {

using Settings = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Complaint = std::array<char, 512>;

void set(rd_kafka_conf_t* settings, const std::string& name, const std::string& value) {
  Complaint complaint{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(settings, name.c_str(), value.c_str(), complaint.data(), complaint.size());
  if (result == RD_KAFKA_CONF_OK) return;
  // librdkafka's own complaint would quote the value, which may be a secret.
  throw PipelineError(
      message("Kafka's client, librdkafka, {} `{}`. Its properties are not all Java's: a login is "
              "`sasl.username` and `sasl.password`, and a trust store is `ssl.ca.location`.",
              result == RD_KAFKA_CONF_UNKNOWN ? "has no property" : "does not take that value of",
              name),
      name);
}

bool refuses_login(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL ||
         code == RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED;
}

/// What to do about a fault that waiting will not mend. Null for any other.
const char* mend_for(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return "Give this user an ACL on the topic: Read for a source, Write for a sink.";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return "Give this user ACLs to Write transactional ids and Read groups with the prefix "
             "`millrace-`.";
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "See that this user may DescribeConfigs of the topic, and run the job again: the rows "
             "that break its limits then become dead letters.";
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return "Lower `transaction.timeout.ms` in `producer_config_updates`.";
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION: return "It takes Kafka 2.5 or later.";
    default: return nullptr;
  }
}

}  // namespace

void check_options(const KafkaTopic& topic, const Properties& owned) {
  const auto is_legal = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("._-").contains(static_cast<char>(letter));
  };
  if (topic.name.empty() || !std::ranges::all_of(topic.name, is_legal)) {
    throw PipelineError("a topic's name has only letters, digits, `.`, `_` and `-`.", "topic");
  }
  if (topic.bootstrap_servers.empty()) {
    throw PipelineError("`bootstrap_servers` is empty. Write `host:port`.", "bootstrap_servers");
  }
  const Settings settings(rd_kafka_conf_new());
  for (const auto& [name, value] : topic.properties) {
    if (owned.contains(name)) {
      const bool has_option = name == "auto.offset.reset";
      throw PipelineError(message("Millrace sets `{}` itself, to lose and double nothing. {}", name,
                                  has_option ? "Use `auto_offset_reset_config`." : "Remove it."),
                          name);
    }
    set(settings.get(), name, value);
  }
}

Client::Client(rd_kafka_type_t type, KafkaTopic topic, Properties defaults, bool trusted)
    : topic_(std::move(topic)), trusted_(trusted) {
  defaults.insert({{"bootstrap.servers", topic_.bootstrap_servers},
                   {"client.id", "millrace"},
                   {"allow.auto.create.topics", "false"},
                   {"enable.metrics.push", "false"},
                   {"reconnect.backoff.max.ms", "1000"},
                   {"socket.keepalive.enable", "true"}});
  Settings settings(rd_kafka_conf_new());
  for (const Properties* properties : {&defaults, &topic_.properties}) {
    for (const auto& [name, value] : *properties) set(settings.get(), name, value);
  }
  rd_kafka_conf_set_opaque(settings.get(), this);
  if (!topic_.properties.contains("debug")) rd_kafka_conf_set_log_cb(settings.get(), nullptr);
  rd_kafka_conf_set_error_cb(
      settings.get(), [](rd_kafka_t*, int code, const char* why, void* self) {
        static_cast<Client*>(self)->note_fault(static_cast<rd_kafka_resp_err_t>(code), why);
      });
  rd_kafka_conf_set_dr_msg_cb(
      settings.get(), [](rd_kafka_t*, const rd_kafka_message_t* sent, void* self) {
        rd_kafka_resp_err_t& fault = static_cast<Client*>(self)->delivery_fault_;
        if (fault == RD_KAFKA_RESP_ERR_NO_ERROR || mend_for(sent->err) != nullptr) {
          fault = sent->err;
        }
      });

  Complaint complaint{};
  handle_.reset(rd_kafka_new(type, settings.get(), complaint.data(), complaint.size()));
  if (!handle_) throw JobError(message("cannot make a Kafka client: {}.", complaint.data()));
  std::ignore = settings.release();
  topic_handle_.reset(rd_kafka_topic_new(get(), topic_.name.c_str(), nullptr));
  if (!topic_handle_) throw JobError(message("Kafka cannot have a topic `{}`.", topic_.name));
}

// Closing a consumer politely waits for its group's coordinator, which may be down.
void Client::destroy(rd_kafka_t* handle) {
  rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

int Client::count_partitions() {
  // News of a topic that has just been made takes a moment to reach every broker.
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * attempt));
    const rd_kafka_metadata_t* answer = nullptr;
    check(rd_kafka_metadata(get(), /*all_topics=*/0, topic(), &answer, kPatienceMs));
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    const rd_kafka_metadata_topic_t& found = *metadata->topics;
    if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    check(found.err);
    serve(0);
    trusted_ = true;
    refused_ = false;
    connection_fault_.clear();
    return found.partition_cnt;
  }
  throw JobError(message("Kafka at {} has no topic `{}`. Create it, or mend `topic`.",
                         topic_.bootstrap_servers, topic_.name));
}

std::string Client::topic_id() {
  const Event answer = ask([&](rd_kafka_queue_t* answers) {
    const char* name = topic_.name.c_str();
    const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
        rd_kafka_TopicCollection_of_topic_names(&name, 1));
    rd_kafka_DescribeTopics(get(), topics.get(), nullptr, answers);
  });
  std::size_t count = 0;
  const rd_kafka_TopicDescription_t* found = *rd_kafka_DescribeTopics_result_topics(
      rd_kafka_event_DescribeTopics_result(answer.get()), &count);
  check(rd_kafka_error_code(rd_kafka_TopicDescription_error(found)));
  return rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(found));
}

Places Client::places(const Offsets& offsets) const {
  Places list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), topic_.name.c_str(), partition)->offset = offset;
  }
  return list;
}

Event Client::ask(const std::function<void(rd_kafka_queue_t*)>& request) {
  const Queue answers(rd_kafka_queue_new(get()));
  request(answers.get());
  Event answer(rd_kafka_queue_poll(answers.get(), kPatienceMs));
  check(answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
  return answer;
}

void Client::note_fault(rd_kafka_resp_err_t code, std::string_view reason) {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || (refused_ && !refuses_login(code))) return;
  refused_ = refuses_login(code);
  // Without its timings, a fault that lasts is told once.
  connection_fault_ = reason.substr(0, reason.find(" (after "));
}

void Client::check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(code, rd_kafka_err2str(code));
}

void Client::check(rd_kafka_error_t* error) {
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> owned(error);
  if (!owned) return;
  serve(0);
  check(mend_for(delivery_fault_) != nullptr ? delivery_fault_ : RD_KAFKA_RESP_ERR_NO_ERROR);
  fail(rd_kafka_error_code(error), rd_kafka_error_string(error));
}

void Client::fail(rd_kafka_resp_err_t code, const std::string& reason) {
  serve(0);
  const char* mend = mend_for(code);
  const bool has_own_cause = mend != nullptr || refuses_login(code) || connection_fault_.empty();
  const std::string what = message("Kafka at {}, topic `{}`: {}.", topic_.bootstrap_servers,
                                   topic_.name, has_own_cause ? reason : connection_fault_);
  if (mend != nullptr) throw JobError(message("{} {}", what, mend));
  if (!trusted_ && (refused_ || refuses_login(code))) {
    throw JobError(what + " Check the `sasl.` and `ssl.` properties.");
  }
  // A listener that wants TLS or a login just hangs up, as would a proxy for a broker that is down.
  if (!trusted_ && (code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT)) {
    throw Unavailable(what + " If it is up, check `bootstrap_servers` and `security.protocol`.");
  }
  throw Unavailable(what);
}

}  // namespace millrace::kafka

extern "C" const millrace::KafkaConnector millrace_connector{
    .inlet = millrace::kafka::make_inlet, .outlet = millrace::kafka::make_outlet};
