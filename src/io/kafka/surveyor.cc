#include "io/kafka/surveyor.h"

#include <span>
#include <utility>

#include "millrace/errors.h"

namespace millrace::kafka {

Surveyor::Surveyor(Client& client, std::string topic)
    : client_(client),
      topic_(std::move(topic)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Surveyor::Survey Surveyor::latest() {
  const std::scoped_lock lock(mutex_);
  if (fault_) std::rethrow_exception(fault_);
  return survey_;
}

void Surveyor::commit(std::map<int, std::int64_t> offsets) {
  const std::scoped_lock lock(mutex_);
  unsent_ = std::move(offsets);
}

void Surveyor::run(const std::stop_token& stop) {
  // Often enough to find a backlog before the engine takes its partition for idle.
  constexpr std::chrono::milliseconds kInterval{500};
  std::condition_variable_any stopped;
  try {
    while (!stop.stop_requested()) {
      Survey found = survey();
      std::unique_lock lock(mutex_);
      survey_ = std::move(found);
      stopped.wait_for(lock, stop, kInterval, [] { return false; });
      lock.unlock();
      if (survey_.outage.empty()) send_offsets();
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    fault_ = std::current_exception();
  }
}

Surveyor::Survey Surveyor::survey() {
  try {
    std::map<int, std::int64_t> wanted;
    for (int partition = client_.count_partitions(); partition-- > 0;) {
      wanted[partition] = RD_KAFKA_OFFSET_END;
    }
    const Places ends = places(topic_, wanted);
    client_.check(rd_kafka_offsets_for_times(client_.get(), ends.get(), kPatienceMs));
    Survey found;
    for (const rd_kafka_topic_partition_t& end : std::span(ends->elems, ends->cnt)) {
      client_.check(end.err);
      if (end.offset < 0) client_.check(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
      found.ends.push_back(end.offset);
    }
    return found;
  } catch (const Unavailable& fault) {
    return {.ends = survey_.ends, .outage = fault.what()};
  }
}

void Surveyor::send_offsets() {
  std::unique_lock lock(mutex_);
  const std::map<int, std::int64_t> offsets = std::exchange(unsent_, {});
  lock.unlock();
  if (offsets.empty()) return;
  try {
    client_.ask([&](rd_kafka_queue_t* answers) {
      rd_kafka_commit_queue(client_.get(), places(topic_, offsets).get(), answers, nullptr,
                            nullptr);
    });
  } catch (const Unavailable&) {
    lock.lock();
    if (unsent_.empty()) unsent_ = offsets;
  }
}

}  // namespace millrace::kafka
