#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "engine/runner.h"

namespace millrace {

struct ReadyJob;
struct RetryRequest;

/// What `dead-letters retry` prints, and whether it could retry all that it was asked to.
struct RetryAnswer {
  std::string text;
  bool complete = true;
};

/// Takes requests to retry a job's dead letters, one at a time, from any thread.
class RetryDesk {
 public:
  RetryDesk(Runner& runner, const ReadyJob& job) : runner_(runner), job_(job) {}

  /// Takes and returns the forms below.
  std::string answer(std::string_view request);

 private:
  Runner& runner_;
  const ReadyJob& job_;
  std::mutex mutex_;
};

/// `job` is the pipeline as the user has it, which must be the one that runs.
std::string encode_retry(const RetryRequest& request, const ReadyJob& job);
RetryAnswer decode_retry_answer(std::string_view answer);

}  // namespace millrace
