#include "io/pubsub/subscriber.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "io/pubsub/pubsub.h"
#include "millrace/errors.h"

namespace millrace::pubsub {
namespace {

using namespace std::chrono_literals;

/// Pub/Sub never says that a backlog has ended, so a stream this quiet is taken to be caught up.
constexpr Duration kQuiet = 2s;
constexpr Duration kRetryAfter = 250ms;
constexpr Duration kLongestRetry = 2s;
/// Keeps a request under the limit of 512 KB.
constexpr std::size_t kMostIds = 2000;

auto now() { return std::chrono::steady_clock::now(); }

}  // namespace

Subscriber::Subscriber(Plan plan)
    : plan_(std::move(plan)),
      is_subscribed_(plan_.topic.empty()),
      keeper_([this](const std::stop_token& stop) { keep_leases(stop); }),
      puller_([this](const std::stop_token& stop) { keep_pulling(stop); }) {}

Backlog Subscriber::backlog() {
  const std::scoped_lock lock(mutex_);
  if (fault_) std::rethrow_exception(fault_);
  const bool is_quiet = heard_ && now() - *heard_ >= kQuiet;
  if (is_quiet) {
    trusted_ = true;
    outage_.clear();
  }
  Backlog backlog{.wants_checkpoint = std::ssize(taken_) >= kMostUnacknowledged / 2,
                  .waiting_for = outage_.empty() ? ack_outage_ : outage_};
  backlog.unopened = !backlog.waiting_for.empty();
  if (!is_quiet || !queued_.empty()) backlog.ready = {0};
  return backlog;
}

bool Subscriber::is_subscribed() {
  const std::scoped_lock lock(mutex_);
  return is_subscribed_;
}

std::vector<Message> Subscriber::take(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::is_sorted(queued_, {}, &Message::published)) {
    std::ranges::stable_sort(queued_, {}, &Message::published);
  }
  std::vector<Message> messages;
  for (; !queued_.empty() && bytes > 0; queued_.pop_front()) {
    Message& next = messages.emplace_back(std::move(queued_.front()));
    bytes -= std::ssize(next.data);
    queued_bytes_ -= std::ssize(next.data);
    taken_.push_back(std::move(next.ack_id));
  }
  if (!messages.empty()) changed_.notify_all();
  return messages;
}

void Subscriber::release(std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  for (; count > 0; --count, taken_.pop_front()) released_.push_back(std::move(taken_.front()));
  changed_.notify_all();
}

std::int64_t Subscriber::unacknowledged() const {
  return std::ssize(queued_) + std::ssize(taken_) + std::ssize(released_);
}

void Subscriber::keep_pulling(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (plan_.delay > 0s) {
    outage_ = message("{} for the last run's leases in {} to lapse.", format_duration(plan_.delay),
                      plan_.subscription);
  }
  for (Duration pause = plan_.delay; !fault_;) {
    if (changed_.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) return;
    lock.unlock();
    try {
      pull(stop);
      lock.lock();
      pause = kRetryAfter;
    } catch (const Unavailable& fault) {
      lock.lock();
      pause = outage_ == fault.what() ? std::min(2 * pause, kLongestRetry) : kRetryAfter;
      outage_ = fault.what();
    } catch (...) {
      lock.lock();
      fault_ = std::current_exception();
    }
  }
}

void Subscriber::pull(const std::stop_token& stop) {
  if (!is_subscribed()) {
    service_.subscribe(plan_.subscription, plan_.topic).check(plan_.topic, /*trusted=*/false);
    const std::scoped_lock lock(mutex_);
    is_subscribed_ = true;
  }
  const Instant began = now();
  const Answer end =
      service_.pull(plan_.subscription, kMostUnacknowledged, stop,
                    [&](std::vector<Message> messages) { receive(std::move(messages), stop); });
  const std::scoped_lock lock(mutex_);
  heard_.reset();
  // The service ends a healthy stream now and then.
  const bool is_routine =
      end.kind == Answer::Kind::passing && outage_.empty() && trusted_ && now() - began >= kQuiet;
  if (!is_routine && !stop.stop_requested()) end.check(plan_.subscription, trusted_);
}

void Subscriber::receive(std::vector<Message> messages, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!messages.empty()) {
    trusted_ = true;
    outage_.clear();
  }
  for (Message& each : messages) {
    queued_bytes_ += std::ssize(each.data);
    queued_.push_back(std::move(each));
  }
  heard_.reset();
  changed_.wait(lock, stop, [&] {
    return queued_bytes_ < plan_.most_queued_bytes && unacknowledged() < kMostUnacknowledged;
  });
  heard_ = now();
}

void Subscriber::keep_leases(const std::stop_token& stop) {
  for (Instant due = now() + kPubSubLease / 3; !stop.stop_requested();) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, kRetryAfter,
                        [&] { return !released_.empty() && ack_outage_.empty(); });
    }
    send_acknowledgements();
    if (now() < due) continue;
    due = now() + kPubSubLease / 3;
    lease_all(kPubSubLease);
  }
  send_acknowledgements();
  lease_all(0s);
}

void Subscriber::send_acknowledgements() {
  std::unique_lock lock(mutex_);
  while (!released_.empty()) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(released_.size(), kMostIds));
    const std::vector ids(released_.begin(), released_.begin() + count);
    lock.unlock();
    const Answer answer = service_.acknowledge(plan_.subscription, ids);
    lock.lock();
    // An id is invalid once its lease has lapsed, and its message then comes again.
    if (!answer.ok() && answer.kind != Answer::Kind::invalid) {
      ack_outage_ = message("Pub/Sub, {}: {}.", plan_.subscription, answer.reason);
      return;
    }
    ack_outage_.clear();
    released_.erase(released_.begin(), released_.begin() + count);
    changed_.notify_all();
  }
}

// A failure only brings redeliveries, which are dropped.
void Subscriber::lease_all(Duration length) {
  std::vector<std::string> ids;
  {
    const std::scoped_lock lock(mutex_);
    ids.append_range(taken_);
    for (const Message& each : queued_) ids.push_back(each.ack_id);
  }
  for (std::span<const std::string> rest = ids; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kMostIds));
    if (service_.lease(plan_.subscription, some, length).kind == Answer::Kind::passing) return;
    rest = rest.subspan(some.size());
  }
}

}  // namespace millrace::pubsub
