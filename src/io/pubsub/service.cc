#include "io/pubsub/service.h"

#include <algorithm>
#include <cstdlib>

#include <google/pubsub/v1/pubsub.grpc.pb.h>
#include <grpcpp/create_channel.h>

#include "base/text.h"
#include "io/pubsub/pubsub.h"
#include "millrace/errors.h"

namespace millrace::pubsub {
namespace {

namespace api = google::pubsub::v1;
using namespace std::chrono_literals;
using Kind = Answer::Kind;

int seconds(Duration length) { return static_cast<int>(length / 1s); }

Answer answer_of(const grpc::Status& status) {
  const auto kind = [&] {
    switch (status.error_code()) {
      case grpc::OK:
      case grpc::ALREADY_EXISTS: return Kind::ok;
      case grpc::UNAUTHENTICATED: return Kind::unauthenticated;
      case grpc::PERMISSION_DENIED: return Kind::forbidden;
      case grpc::NOT_FOUND: return Kind::missing;
      case grpc::FAILED_PRECONDITION: return Kind::unfit;
      case grpc::INVALID_ARGUMENT: return Kind::invalid;
      default: return Kind::passing;
    }
  };
  return {kind(), status.error_message()};
}

/// By default it gives up in time for leases to be extended before they lapse.
template <class Stub, class Request, class Reply>
Answer call(Stub& stub, grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
            const Request& request, Duration patience = kPubSubLease / 3) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + patience);
  Reply reply;
  return answer_of((stub.*method)(&context, request, &reply));
}

std::shared_ptr<grpc::Channel> connect() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  if (const char* emulator = std::getenv("PUBSUB_EMULATOR_HOST")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(emulator, grpc::InsecureChannelCredentials(), arguments);
  }
  const std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::GoogleDefaultCredentials();
  if (!credentials) {
    throw JobError(
        "there are no credentials for Pub/Sub. Run `gcloud auth application-default login`, or set "
        "GOOGLE_APPLICATION_CREDENTIALS.");
  }
  // So that a dead connection is not taken for a quiet topic.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  return grpc::CreateCustomChannel("pubsub.googleapis.com", credentials, arguments);
}

Message message_of(api::ReceivedMessage& received) {
  api::PubsubMessage& sent = *received.mutable_message();
  const Duration published = std::chrono::seconds(sent.publish_time().seconds()) +
                             Duration(sent.publish_time().nanos() / 1000);
  return {.data = std::move(*sent.mutable_data()),
          .attributes = {sent.attributes().begin(), sent.attributes().end()},
          .id = sent.message_id(),
          .ack_id = received.ack_id(),
          .published = Timestamp(published)};
}

}  // namespace

void Answer::check(const std::string& resource, bool trusted) const {
  if (ok()) return;
  const std::string what = message("Pub/Sub, {}: {}.", resource, reason);
  if (kind == Kind::missing) {
    throw JobError(message("Pub/Sub has no {}. Create it, or mend its name.", resource));
  }
  if (kind == Kind::unfit || kind == Kind::invalid) throw JobError(what);
  if (kind == Kind::passing || trusted) throw Unavailable(what);
  throw JobError(what + " Check the credentials, and the roles that they have.");
}

void check_name(const std::string& name, const std::string& collection) {
  const std::size_t middle = name.find(message("/{}/", collection));
  if (name.starts_with("projects/") && middle != std::string::npos && !name.ends_with('/') &&
      std::ranges::count(name, '/') == 3) {
    return;
  }
  throw PipelineError(message("`{}` must be written `projects/PROJECT/{}/NAME`.", name, collection),
                      name);
}

struct Service::Stubs {
  std::shared_ptr<grpc::Channel> channel = connect();
  api::Publisher::Stub publisher{channel};
  api::Subscriber::Stub subscriber{channel};
};

Service::Service() : stubs_(std::make_unique<Stubs>()) {}
Service::~Service() = default;

Answer Service::find_topic(const std::string& topic) const {
  api::GetTopicRequest request;
  request.set_topic(topic);
  return call(stubs_->publisher, &api::Publisher::Stub::GetTopic, request, 30s);
}

Answer Service::publish(const std::string& topic, std::span<const Message> messages) const {
  api::PublishRequest request;
  request.set_topic(topic);
  for (const Message& each : messages) {
    api::PubsubMessage& sent = *request.add_messages();
    sent.set_data(each.data);
    for (const auto& [name, value] : each.attributes) (*sent.mutable_attributes())[name] = value;
  }
  return call(stubs_->publisher, &api::Publisher::Stub::Publish, request, 60s);
}

Answer Service::subscribe(const std::string& subscription, const std::string& topic) const {
  api::Subscription request;
  request.set_name(subscription);
  request.set_topic(topic);
  request.set_ack_deadline_seconds(seconds(kPubSubLease));
  return call(stubs_->subscriber, &api::Subscriber::Stub::CreateSubscription, request, 30s);
}

Answer Service::pull(const std::string& subscription, std::int64_t most_unacknowledged,
                     const std::stop_token& stop,
                     const std::function<void(std::vector<Message>)>& receive) const {
  api::StreamingPullRequest request;
  request.set_subscription(subscription);
  request.set_stream_ack_deadline_seconds(seconds(kPubSubLease));
  request.set_max_outstanding_messages(most_unacknowledged);

  grpc::ClientContext context;
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  const auto stream = stubs_->subscriber.StreamingPull(&context);
  if (stream->Write(request)) receive({});
  for (api::StreamingPullResponse reply; stream->Read(&reply);) {
    std::vector<Message> messages;
    for (api::ReceivedMessage& received : *reply.mutable_received_messages()) {
      messages.push_back(message_of(received));
    }
    if (!messages.empty()) receive(std::move(messages));
  }
  return answer_of(stream->Finish());
}

Answer Service::acknowledge(const std::string& subscription,
                            std::span<const std::string> ack_ids) const {
  api::AcknowledgeRequest request;
  request.set_subscription(subscription);
  for (const std::string& id : ack_ids) request.add_ack_ids(id);
  return call(stubs_->subscriber, &api::Subscriber::Stub::Acknowledge, request);
}

Answer Service::lease(const std::string& subscription, std::span<const std::string> ack_ids,
                      Duration length) const {
  api::ModifyAckDeadlineRequest request;
  request.set_subscription(subscription);
  request.set_ack_deadline_seconds(seconds(length));
  for (const std::string& id : ack_ids) request.add_ack_ids(id);
  return call(stubs_->subscriber, &api::Subscriber::Stub::ModifyAckDeadline, request);
}

}  // namespace millrace::pubsub
