#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "millrace/time.h"

namespace millrace::pubsub {

struct Message {
  std::string data;
  std::vector<std::pair<std::string, std::string>> attributes;
  /// These are set only on delivery.
  std::string id;
  std::string ack_id;
  Timestamp published;
};

struct Answer {
  enum class Kind : std::uint8_t {
    ok,
    passing,          // the service is down or busy
    unauthenticated,  // it does not know who is calling
    forbidden,
    missing,
    unfit,    // such as a subscription that pushes, or has been detached
    invalid,  // it will never take this request
  };

  Kind kind = Kind::ok;
  std::string reason;

  bool ok() const { return kind == Kind::ok; }
  /// Throws Unavailable, or JobError if waiting will not mend it. A caller that is `trusted` has
  /// been let in before, so it waits out a refusal of its credentials.
  void check(const std::string& resource, bool trusted) const;
};

/// The calls of Pub/Sub's API that we make, without its slow headers. Safe on any thread.
///
/// They go through the generated stubs, because Google's Subscriber stops delivering while its
/// handlers are held, and ours must be held until a checkpoint.
class Service {
 public:
  /// Uses the emulator at PUBSUB_EMULATOR_HOST if that is set, and else Google's with the
  /// application's default credentials.
  Service();
  ~Service();

  Answer find_topic(const std::string& topic) const;
  Answer publish(const std::string& topic, std::span<const Message> messages) const;

  /// One that exists already is no fault.
  Answer subscribe(const std::string& subscription, const std::string& topic) const;
  /// Calls `receive` with no messages once connected, and then with each delivery. Returns when
  /// the stream breaks or is stopped.
  Answer pull(const std::string& subscription, std::int64_t most_unacknowledged,
              const std::stop_token& stop,
              const std::function<void(std::vector<Message>)>& receive) const;
  Answer acknowledge(const std::string& subscription, std::span<const std::string> ack_ids) const;
  /// A lease of zero gives the messages back.
  Answer lease(const std::string& subscription, std::span<const std::string> ack_ids,
               Duration length) const;

 private:
  struct Stubs;
  std::unique_ptr<Stubs> stubs_;
};

/// Throws PipelineError unless the name is `projects/PROJECT/<collection>/NAME`.
void check_name(const std::string& name, const std::string& collection);

}  // namespace millrace::pubsub
