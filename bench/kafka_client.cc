// librdkafka and nothing else, for kafka.py.
//
//   client consume SERVERS TOPIC PARTITIONS        reads to the end, and prints how many records
//   client load SERVERS TOPIC                      sends each line of its input
//   client produce SERVERS TOPIC PER_SECOND COUNT  sends events that say when they were due

#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <librdkafka/rdkafka.h>

namespace {

using namespace std::chrono_literals;

rd_kafka_t* connect(rd_kafka_type_t type,
                    const std::vector<std::pair<const char*, const char*>>& properties) {
  rd_kafka_conf_t* settings = rd_kafka_conf_new();
  for (const auto& [name, value] : properties) rd_kafka_conf_set(settings, name, value, nullptr, 0);
  return rd_kafka_new(type, settings, nullptr, 0);
}

int consume(const char* servers, const char* topic, int partitions) {
  // By default it would rest for a second whenever its queue filled.
  rd_kafka_t* client = connect(RD_KAFKA_CONSUMER, {{"bootstrap.servers", servers},
                                                   {"group.id", "bare"},
                                                   {"enable.auto.commit", "false"},
                                                   {"enable.partition.eof", "true"},
                                                   {"fetch.queue.backoff.ms", "5"},
                                                   {"fetch.wait.max.ms", "50"}});
  rd_kafka_topic_partition_list_t* places = rd_kafka_topic_partition_list_new(partitions);
  for (int partition = 0; partition < partitions; ++partition) {
    rd_kafka_topic_partition_list_add(places, topic, partition)->offset = RD_KAFKA_OFFSET_BEGINNING;
  }
  rd_kafka_assign(client, places);
  rd_kafka_queue_t* queue = rd_kafka_queue_get_consumer(client);
  std::array<rd_kafka_message_t*, 1024> taken{};
  long records = 0;
  while (partitions > 0) {
    const auto count = rd_kafka_consume_batch_queue(queue, 5, taken.data(), taken.size());
    for (rd_kafka_message_t* record : std::span(taken).first(count)) {
      records += record->err == RD_KAFKA_RESP_ERR_NO_ERROR ? 1 : 0;
      partitions -= record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF ? 1 : 0;
      rd_kafka_message_destroy(record);
    }
  }
  std::cout << records << '\n';
  return 0;
}

class Producer {
 public:
  Producer(const char* servers, const char* topic)
      : client_(connect(RD_KAFKA_PRODUCER,
                        {{"bootstrap.servers", servers}, {"enable.idempotence", "true"}})),
        topic_(rd_kafka_topic_new(client_, topic, nullptr)) {}

  void send(std::string& value) {
    while (rd_kafka_produce(topic_, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.data(),
                            value.size(), nullptr, 0, nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) std::abort();
      std::this_thread::sleep_for(1ms);
    }
  }

  /// Returns the exit status.
  int finish() { return rd_kafka_flush(client_, 60'000) == RD_KAFKA_RESP_ERR_NO_ERROR ? 0 : 1; }

 private:
  rd_kafka_t* client_;
  rd_kafka_topic_t* topic_;
};

int load(Producer producer) {
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) producer.send(line);
  return producer.finish();
}

int produce(Producer producer, long per_second, long count) {
  const auto now = [] {
    return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  };
  // It has connected by then.
  const auto start = now() + 2s;
  for (long id = 0; id < count; ++id) {
    const auto due = start + id * 1'000'000us / per_second;
    while (now() < due) std::this_thread::sleep_for(1ms);
    std::string event = R"({"id":)" + std::to_string(id) + R"(,"sent":)" +
                        std::to_string(due.time_since_epoch().count()) + R"(,"text":")" +
                        std::string(120, 'x') + R"("})";
    producer.send(event);
  }
  return producer.finish();
}

}  // namespace

int main(int count, char** words) {
  if (count == 4) return load({words[2], words[3]});
  if (count == 5) return consume(words[2], words[3], std::stoi(words[4]));
  if (count == 6) return produce({words[2], words[3]}, std::stol(words[4]), std::stol(words[5]));
  return 2;
}
