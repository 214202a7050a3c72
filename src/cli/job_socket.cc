#include "cli/job_socket.h"

#include "base/units.h"
#include "cli/ready_job.h"
#include "cli/status_json.h"
#include "cli/status_text.h"
#include "host/answer_spool.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

constexpr std::uint8_t kProtocolVersion = 2;

std::string socket_path(const std::string& state_folder) { return state_folder + "/socket"; }

std::string encode(const JobRequest& request) {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(kProtocolVersion);
  out.fixed(request.kind);
  out.text(request.step);
  out.text(request.retry);
  out.fixed(request.key.has_value());
  out.text(request.key.value_or(""));
  return bytes;
}

JobRequest decode(std::string_view bytes) {
  ByteReader in(bytes);
  if (in.fixed<std::uint8_t>() != kProtocolVersion) {
    throw JobError("the job runs another release of Millrace. Ask it with that one.");
  }
  JobRequest request{.kind = in.fixed<JobRequest::Kind>(), .step = std::string(in.text())};
  request.retry = in.text();
  if (in.fixed<bool>()) request.key = in.text();
  return request;
}

}  // namespace

JobSocket::JobSocket(Runner& runner, const ReadyJob& job)
    : runner_(runner),
      retries_(runner, job),
      server_(socket_path(job.options.state_folder),
              [this](std::string_view request, const AnswerSink& send) {
                answer(decode(request), send);
              }) {}

// The server waits for its handlers, so first wake any that wait on a job that has failed.
JobSocket::~JobSocket() { ending_.reset(); }

void JobSocket::answer(const JobRequest& request, const AnswerSink& send) {
  switch (request.kind) {
    case JobRequest::Kind::status: send(status_text(runner_.status())); break;
    case JobRequest::Kind::report: send(report_json(runner_.status())); break;
    case JobRequest::Kind::state:
      if (runner_.status().phase == Phase::starting) {
        throw JobError("the job is still starting. Ask again once it runs.");
      }
      send_state(runner_, request, send);
      break;
    case JobRequest::Kind::retry: send(retries_.answer(request.retry)); break;
    case JobRequest::Kind::drain:
      runner_.drain();
      try {
        send(status_text(ended_.get()));
      } catch (const std::future_error&) {
        throw JobError("the job failed before it had drained. Its own output says why.");
      }
      if (ended_.get().phase == Phase::stopped) {
        throw JobError("the job was stopped before it had drained.");
      }
      break;
  }
}

bool ask_job(const std::string& state_folder, const JobRequest& request,
             const AnswerSink& receive) {
  // A job that ends cuts off those who are slow to take its answer.
  bool answered = false;
  spool_answer(
      [&](const AnswerSink& keep) {
        answered = ask_local_server(socket_path(state_folder), encode(request), keep);
      },
      receive);
  return answered;
}

void send_state(Runner& runner, const JobRequest& request, const AnswerSink& send) {
  // The job stands still while it is inspected, so that must not wait for the reader.
  const auto inspect = [&](const AnswerSink& keep) {
    std::string lines;
    runner.inspect(request.step, [&](const StateEntry& entry) {
      if (request.key && !is_key(entry, *request.key)) return;
      lines += state_json(entry);
      if (std::ssize(lines) >= 64 * kKiB) keep(std::exchange(lines, {}));
    });
    keep(lines);
  };
  spool_answer(inspect, send);
}

}  // namespace millrace
