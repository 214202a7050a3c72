#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include <librdkafka/rdkafka.h>

#include "io/kafka/kafka.h"

namespace millrace::kafka {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* owned) const { Destroy(owned); }
};
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Places = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Properties = std::map<std::string, std::string>;
/// By partition.
using Offsets = std::map<int, std::int64_t>;

inline constexpr auto kDefaultGroup = "millrace";

/// How long a request may take before the cluster counts as unavailable.
inline constexpr int kPatienceMs = 3000;

/// Throws PipelineError unless Kafka would take the topic's name and librdkafka its properties.
/// `owned` are those that users may not set.
void check_options(const KafkaTopic& topic, const Properties& owned);

/// A connection to a cluster, which tells passing faults (Unavailable) from lasting ones
/// (JobError). For one thread at a time.
class Client {
 public:
  /// The topic's own properties override `defaults`. A client that is `trusted` has been let in
  /// before, so it waits out a refusal of its credentials.
  Client(rd_kafka_type_t type, KafkaTopic topic, Properties defaults, bool trusted = false);
  Client(Client&&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_handle_.get(); }

  bool is_trusted() const { return trusted_; }

  /// Asks how many partitions the topic has.
  int count_partitions();
  /// Asks for what tells the topic from any other that has had its name.
  std::string topic_id();
  /// The offsets as librdkafka takes them.
  Places places(const Offsets& offsets) const;

  /// Makes a request that is answered on a queue, and throws unless the answer is a success.
  Event ask(const std::function<void(rd_kafka_queue_t*)>& request);

  /// Hears of faults and deliveries. Returns how many.
  int serve(int timeout_ms) { return rd_kafka_poll(get(), timeout_ms); }
  /// The first fault in delivering what was produced.
  rd_kafka_resp_err_t delivery_fault() const { return delivery_fault_; }

  void check(rd_kafka_resp_err_t code);
  /// Takes the error, which may be null.
  void check(rd_kafka_error_t* error);
  [[noreturn]] void fail(rd_kafka_resp_err_t code, const std::string& reason);

 private:
  static void destroy(rd_kafka_t* handle);
  void note_fault(rd_kafka_resp_err_t code, std::string_view reason);

  KafkaTopic topic_;
  bool trusted_;
  /// What last went wrong with a connection, which says more than that a request timed out.
  std::string connection_fault_;
  bool refused_ = false;
  rd_kafka_resp_err_t delivery_fault_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  Owned<rd_kafka_t, destroy> handle_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_handle_;
};

std::unique_ptr<Inlet> make_inlet(KafkaTopic topic, bool from_earliest);
std::unique_ptr<Outlet> make_outlet(KafkaTopic topic);

}  // namespace millrace::kafka
