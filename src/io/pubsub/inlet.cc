#include <algorithm>

#include "base/text.h"
#include "host/log.h"
#include "io/pubsub/connector.h"
#include "io/pubsub/seen_ids.h"
#include "io/pubsub/subscriber.h"

namespace millrace::pubsub {
namespace {

constexpr std::uint8_t kSnapshotVersion = 1;

/// A snapshot: its version, this, and then the ids seen.
struct Position {
  /// The topic or subscription that the pipeline names.
  std::string named;
  std::string subscription;
  bool is_subscribed = false;
  /// How many messages have been taken, and how many of those were no duplicates.
  std::int64_t deliveries = 0;
  std::int64_t messages = 0;

  void save(ByteWriter& out) const {
    out.fixed(kSnapshotVersion);
    out.text(named);
    out.text(subscription);
    out.fixed(is_subscribed);
    out.fixed(deliveries);
    out.fixed(messages);
  }

  static Position restore(ByteReader& in) {
    if (in.fixed<std::uint8_t>() != kSnapshotVersion) {
      throw PipelineError("the state is not this Millrace's for Pub/Sub. Start anew with --fresh.");
    }
    return {std::string(in.text()), std::string(in.text()), in.fixed<bool>(),
            in.fixed<std::int64_t>(), in.fixed<std::int64_t>()};
  }
};

class PubSubInlet final : public Inlet {
 public:
  explicit PubSubInlet(PubSubReading options) : options_(std::move(options)) {
    if (options_.topic.empty() == options_.subscription.empty()) {
      throw PipelineError("give either a `subscription` or a `topic`.", "topic");
    }
    check_name(named(), options_.topic.empty() ? "subscriptions" : "topics");
  }

  bool reads(const std::string& source) const override {
    return options_.topic.empty() ? source == named() : source.contains("/subscriptions/millrace-");
  }

  // A job on the same subscription would take itself for caught up, and those messages for late.
  bool takes_from_others() const override { return true; }

  void open(const SourceContext& context) override {
    chunk_bytes_ = context.chunk_bytes;
    seen_.allow_memory(24 * chunk_bytes_);
    if (!context.snapshot.empty()) {
      resume(context.snapshot);
    } else if (options_.topic.empty()) {
      position_ = {.named = named(), .subscription = named(), .is_subscribed = true};
      start(Duration{0});
    } else {
      // It is made only once a checkpoint has its name, so that a crash leaves none behind.
      const std::string project = named().substr(0, named().find("/topics/"));
      position_ = {named(), message("{}/subscriptions/millrace-{}", project, random_id())};
      needs_saving_ = true;
    }
  }

  Backlog poll() override {
    Backlog backlog = subscriber_ ? subscriber_->backlog() : Backlog{.unopened = true};
    if (subscriber_ && !position_.is_subscribed && subscriber_->is_subscribed()) {
      position_.is_subscribed = needs_saving_ = true;
      notice(message("Made the subscription {}. Delete it when the job is over for good.",
                     position_.subscription));
    }
    backlog.wants_checkpoint |= needs_saving_;
    return backlog;
  }

  Messages read(PartitionId /*partition*/) override {
    Messages messages;
    messages.source = position_.subscription;
    for (const Message& delivered : subscriber_->take(chunk_bytes_)) {
      ++position_.deliveries;
      if (!seen_.insert(id_of(delivered))) {
        ++messages.counts["duplicate deliveries"];
        continue;
      }
      messages.add({.payload = messages.keep(delivered.data),
                    .position = ++position_.messages,
                    .published = delivered.published});
      for (const auto& [name, value] : delivered.attributes) messages.add_attribute(name, value);
    }
    // Duplicates alone would bring about no checkpoint, and so never be acknowledged.
    needs_saving_ |= messages.size() == 0 && !messages.counts.empty();
    if (messages.size() > 0) age_ids();
    return messages;
  }

  std::string snapshot() override {
    needs_saving_ = false;
    std::string bytes;
    ByteWriter out(bytes);
    position_.save(out);
    seen_.save(out);
    return bytes;
  }

  void acknowledge(std::string_view snapshot) override {
    if (!subscriber_) return start(Duration{0});
    ByteReader in(snapshot);
    const std::int64_t deliveries = Position::restore(in).deliveries;
    subscriber_->release(deliveries - std::exchange(released_, deliveries));
  }

 private:
  const std::string& named() const {
    return options_.topic.empty() ? options_.subscription : options_.topic;
  }

  void resume(std::string_view snapshot) {
    ByteReader in(snapshot);
    position_ = Position::restore(in);
    seen_.restore(in);
    released_ = position_.deliveries;
    if (position_.named != named()) {
      throw PipelineError(
          message("the job has been reading {}, and cannot resume on {}. Start a "
                  "new run with --fresh.",
                  position_.named, named()));
    }
    start(options_.resume_delay);
  }

  void start(Duration delay) {
    subscriber_.emplace(Subscriber::Plan{.subscription = position_.subscription,
                                         .topic = position_.is_subscribed ? "" : options_.topic,
                                         .delay = delay,
                                         .most_queued_bytes = 16 * chunk_bytes_});
  }

  std::string id_of(const Message& delivered) const {
    const auto& attributes = delivered.attributes;
    const auto found = std::ranges::find_if(attributes, [&](const auto& attribute) {
      return attribute.first == options_.id_attribute && !attribute.second.empty();
    });
    // The two kinds of id must not be taken for each other.
    return found == attributes.end() ? "m" + delivered.id : "a" + found->second;
  }

  void age_ids() {
    constexpr std::chrono::minutes kLongestLease{10};
    const auto now = std::chrono::steady_clock::now();
    if (!first_read_) first_read_ = now;
    if (now - *first_read_ > kLongestLease) seen_.age_inherited();
  }

  PubSubReading options_;
  std::int64_t chunk_bytes_ = 0;
  Position position_;
  SeenIds seen_{2 * Subscriber::kMostUnacknowledged};
  std::int64_t released_ = 0;
  bool needs_saving_ = false;
  std::optional<std::chrono::steady_clock::time_point> first_read_;
  std::optional<Subscriber> subscriber_;
};

}  // namespace

std::unique_ptr<Inlet> make_inlet(PubSubReading options) {
  return std::make_unique<PubSubInlet>(std::move(options));
}

extern "C" const PubSubConnector millrace_connector{.inlet = make_inlet, .outlet = make_outlet};

}  // namespace millrace::pubsub
