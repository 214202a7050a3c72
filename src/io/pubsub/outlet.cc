#include <map>
#include <utility>

#include <simdjson.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "host/clock.h"
#include "host/disk.h"
#include "io/pubsub/connector.h"
#include "io/pubsub/service.h"
#include "millrace/bytes.h"

namespace millrace::pubsub {
namespace {

constexpr std::uint8_t kProgressVersion = 1;
// Google's limits on a request, less room for the topic's name.
constexpr std::int64_t kMostBytes = 10'000'000 - 1000;
constexpr std::size_t kMostMessages = 1000;

/// At least what it takes up in a request.
std::int64_t size_of(const Message& sent) {
  constexpr std::int64_t kFraming = 16;
  std::int64_t size = kFraming + std::ssize(sent.data);
  for (const auto& [name, value] : sent.attributes) {
    size += kFraming + std::ssize(name) + std::ssize(value);
  }
  return size;
}

std::optional<std::string> breach_of_limits(const Message& sent) {
  if (size_of(sent) > kMostBytes) {
    return message("a message of {} is too large for Pub/Sub", format_size(size_of(sent)));
  }
  for (const auto& [name, value] : sent.attributes) {
    if (value.size() > 1024) return message("the attribute `{}` is longer than 1,024 bytes", name);
    if (!simdjson::validate_utf8(value)) return message("the attribute `{}` is not UTF-8", name);
  }
  return std::nullopt;
}

/// Pub/Sub has no transactions, so a crash while publishing repeats messages, with the same ids.
class PubSubOutlet final : public Outlet {
 public:
  explicit PubSubOutlet(PubSubWriting options) : options_(std::move(options)) {
    check_name(options_.topic, "topics");
    if (options_.id_attribute.empty()) {
      throw PipelineError("`id_attribute` cannot be empty.", "id_attribute");
    }
  }

  std::string describe() const override { return message("the Pub/Sub topic {}", options_.topic); }

  std::vector<std::string> own_attributes() const override {
    return {options_.id_attribute, options_.timestamp_attribute};
  }

  void open(const SinkContext& context) override {
    context_ = context;
    id_prefix_ = to_hex(hash_bytes(context.run_id + context.step));
    if (!service_) service_.emplace();
    // The publisher's role does not allow the question.
    const Answer found = service_->find_topic(options_.topic);
    if (found.kind != Answer::Kind::forbidden) found.check(options_.topic, /*trusted=*/false);
    trusted_ = found.ok();
    if (!context.disk->exists(progress_path())) return;
    const std::string progress = context.disk->read(progress_path());
    ByteReader in(progress);
    if (in.fixed<std::uint8_t>() != kProgressVersion) {
      throw JobError(message("{} is from another version of Millrace.", progress_path()));
    }
    committed_ = in.fixed<Epoch>();
  }

  Epoch begin() override { return committed_; }

  std::vector<Rejection> send(Epoch epoch, const Messages& messages) override {
    Request request;
    for (std::size_t index = 0; index < messages.size(); ++index) {
      const Place place{epoch, messages[index].position};
      if (place <= settled_) continue;
      Message made = message_of(place, messages, index);
      if (std::optional<std::string> breach = breach_of_limits(made)) {
        refused_[place] = *std::move(breach);
        continue;
      }
      if (request.places.size() == kMostMessages || request.bytes + size_of(made) > kMostBytes) {
        publish(request.places, request.messages);
        request = {};
      }
      request.bytes += size_of(made);
      request.places.push_back(place);
      request.messages.push_back(std::move(made));
    }
    publish(request.places, request.messages);

    std::vector<Rejection> rejections;
    for (RowId index = 0; index < messages.size(); ++index) {
      const auto found = refused_.find({epoch, messages[index].position});
      if (found != refused_.end()) rejections.push_back({index, Failure::rejected, found->second});
    }
    return rejections;
  }

  void commit(Epoch last) override {
    std::string progress;
    ByteWriter out(progress);
    out.fixed(kProgressVersion);
    out.fixed(last);
    context_.disk->make_folder(context_.staging);
    context_.disk->replace(progress_path(), progress);
    committed_ = last;
    refused_.clear();
  }

  void abort() override {}

 private:
  using Place = std::pair<Epoch, std::int64_t>;

  struct Request {
    std::vector<Place> places;
    std::vector<Message> messages;
    std::int64_t bytes = 0;
  };

  std::string progress_path() const { return context_.staging + "/published"; }

  Message message_of(Place place, const Messages& messages, std::size_t index) const {
    const Messages::Message& given = messages[index];
    Message made{.data = std::string(messages.view(given.payload.value_or(Messages::Slice{})))};
    for (const auto& [name, value] : messages.attributes(index)) {
      made.attributes.emplace_back(messages.view(name), messages.view(value));
    }
    made.attributes.emplace_back(options_.id_attribute,
                                 message("{}-{}-{}", id_prefix_, place.first, place.second));
    if (!options_.timestamp_attribute.empty()) {
      const auto time =
          std::chrono::floor<std::chrono::milliseconds>(given.published.value_or(system_time()));
      made.attributes.emplace_back(options_.timestamp_attribute,
                                   std::to_string(time.time_since_epoch().count()));
    }
    return made;
  }

  /// A topic with a schema refuses a whole request for one message, which halving finds.
  void publish(std::span<const Place> places, std::span<const Message> messages) {
    if (messages.empty()) return;
    const Answer answer = service_->publish(options_.topic, messages);
    if (answer.kind != Answer::Kind::invalid) {
      answer.check(options_.topic, trusted_);
      trusted_ = true;
    } else if (const std::size_t half = messages.size() / 2; half > 0) {
      publish(places.first(half), messages.first(half));
      publish(places.subspan(half), messages.subspan(half));
    } else {
      refused_[places.front()] = message("Pub/Sub refused the message: {}", answer.reason);
    }
    settled_ = places.back();
  }

  PubSubWriting options_;
  SinkContext context_{};
  std::string id_prefix_;
  std::optional<Service> service_;
  bool trusted_ = false;
  Epoch committed_ = 0;
  /// Each message up to here has been published or refused, so a commit that begins again skips it.
  Place settled_{0, 0};
  std::map<Place, std::string> refused_;
};

}  // namespace

std::unique_ptr<Outlet> make_outlet(PubSubWriting options) {
  return std::make_unique<PubSubOutlet>(std::move(options));
}

}  // namespace millrace::pubsub
