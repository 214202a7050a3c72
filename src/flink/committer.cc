#include "flink/committer.h"

#include <thread>

#include "host/clock.h"
#include "millrace/errors.h"

namespace millrace::flink {
namespace {

constexpr Duration kRetryAfter = std::chrono::milliseconds(500);
constexpr Duration kRestAfter = std::chrono::seconds(2);

}  // namespace

bool Committer::try_to_open(Sink& sink, const SinkContext& context) {
  try {
    sink.open(context);
  } catch (const Unavailable& error) {
    waiting_for_ = error.what();
    std::this_thread::sleep_for(kRetryAfter);
    return false;
  }
  waiting_for_.clear();
  commits_.attach(context.step, sink.destination());
  rest_at_ = system_time() + kRestAfter;
  return true;
}

void Committer::carry_on(Ledger& ledger) {
  const Timestamp now = system_time();
  if (under_way_.valid()) {
    if (under_way_.wait_for(Duration{0}) != std::future_status::ready) return;
    waiting_for_ = commits_.record(under_way_.get(), ledger);
    retry_at_ = waiting_for_.empty() ? kBeginningOfTime : now + kRetryAfter;
    rest_at_ = now + kRestAfter;
  }
  if (commits_.ready() && now >= retry_at_) {
    under_way_ = std::async(std::launch::async, [attempts = commits_.attempts()] mutable {
      for (Commits::Attempt& attempt : attempts) attempt.run();
      return std::move(attempts);
    });
  } else if (now >= rest_at_) {
    rest();
  }
}

void Committer::rest() {
  rest_at_ = kEndOfTime;
  for (Destination* destination : commits_.destinations()) destination->rest();
}

}  // namespace millrace::flink
