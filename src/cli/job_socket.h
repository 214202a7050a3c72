#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <string>

#include "cli/print.h"
#include "cli/retry_desk.h"
#include "engine/runner.h"
#include "host/local_socket.h"

namespace millrace {

/// What a command asks of a job.
struct JobRequest {
  enum class Kind : std::uint8_t { status, report, drain, state, retry };

  Kind kind;
  /// For `state`.
  std::string step;
  std::optional<std::string> key;
  /// See RetryDesk.
  std::string retry;
};

/// Answers requests for a job on a socket in its state folder.
class JobSocket {
 public:
  JobSocket(Runner& runner, const ReadyJob& job);
  ~JobSocket();

  /// Answers whoever waits for the job to drain.
  void job_ended(const JobStatus& status) { ending_->set_value(status); }

 private:
  void answer(const JobRequest& request, const AnswerSink& send);

  Runner& runner_;
  RetryDesk retries_;
  std::optional<std::promise<JobStatus>> ending_{std::in_place};
  std::shared_future<JobStatus> ended_ = ending_->get_future();
  LocalServer server_;
};

/// Hands over the answer of the job that runs on the folder. Returns false if none does.
bool ask_job(const std::string& state_folder, const JobRequest& request,
             const AnswerSink& receive = print);

/// Answers a request for `state`.
void send_state(Runner& runner, const JobRequest& request, const AnswerSink& send);

}  // namespace millrace
