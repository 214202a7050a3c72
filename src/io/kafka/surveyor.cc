#include "io/kafka/surveyor.h"

#include <condition_variable>
#include <span>
#include <utility>

#include "millrace/errors.h"

namespace millrace::kafka {
namespace {

/// Often enough to find a backlog before the engine takes its partition for idle.
constexpr std::chrono::milliseconds kSurveyInterval{500};
/// Sending the offsets again makes up for a failure, and keeps Kafka from forgetting them.
constexpr int kSurveysPerReminder = 20;

}  // namespace

Surveyor::Surveyor(const KafkaTopic& topic, std::string group, bool has_reached)
    : topic_(topic),
      link_(std::in_place, topic, /*trusted=*/false),
      group_(std::move(group)),
      has_reached_(has_reached),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Surveyor::Survey Surveyor::latest() {
  const std::scoped_lock lock(mutex_);
  if (fault_) std::rethrow_exception(fault_);
  return survey_;
}

void Surveyor::commit(Offsets offsets) {
  const std::scoped_lock lock(mutex_);
  committed_ = std::move(offsets);
}

void Surveyor::run(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  Offsets sent;
  try {
    for (std::int64_t surveys = 0;; ++surveys) {
      Survey found = survey();
      std::unique_lock lock(mutex_);
      survey_ = std::move(found);
      const bool is_last =
          stopped.wait_for(lock, stop, kSurveyInterval, [&] { return stop.stop_requested(); });
      const Offsets offsets = committed_;
      lock.unlock();

      const bool is_due = offsets != sent || is_last || surveys % kSurveysPerReminder == 0;
      if (is_due && !offsets.empty() && survey_.outage.empty()) {
        while (Event(rd_kafka_queue_poll(link_->answers.get(), 0))) continue;
        send_offsets(sent = offsets);
        if (is_last) std::ignore = Event(rd_kafka_queue_poll(link_->answers.get(), kPatienceMs));
      }
      if (is_last) return;
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    fault_ = std::current_exception();
  }
}

Surveyor::Survey Surveyor::survey() {
  // Once a broker has been fenced, librdkafka can go on failing for good after it is back.
  if (!survey_.outage.empty()) link_.emplace(topic_, link_->client.is_trusted());
  Client& client = link_->client;
  try {
    Offsets wanted;
    for (int partition = client.count_partitions(); partition-- > 0;) {
      wanted[partition] = RD_KAFKA_OFFSET_END;
    }
    Survey found{.topic_id = client.topic_id(),
                 .stale_at = std::chrono::steady_clock::now() + 3 * kSurveyInterval};
    const Places ends = client.places(wanted);
    client.check(rd_kafka_offsets_for_times(client.get(), ends.get(), kPatienceMs));
    for (const rd_kafka_topic_partition_t& end : std::span(ends->elems, ends->cnt)) {
      client.check(end.err);
      if (end.offset < 0) client.check(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
      found.ends.push_back(end.offset);
    }
    has_reached_ = true;
    return found;
  } catch (const Unavailable& fault) {
    if (!has_reached_) first_contact_.failed(fault.what());
    return {.topic_id = survey_.topic_id, .ends = survey_.ends, .outage = fault.what()};
  }
}

// As an administrator would, since a consumer with a commit unanswered is slow to close.
void Surveyor::send_offsets(const Offsets& offsets) {
  const Client& client = link_->client;
  auto* request =
      rd_kafka_AlterConsumerGroupOffsets_new(group_.c_str(), client.places(offsets).get());
  rd_kafka_AlterConsumerGroupOffsets(client.get(), &request, 1, nullptr, link_->answers.get());
  rd_kafka_AlterConsumerGroupOffsets_destroy(request);
}

}  // namespace millrace::kafka
