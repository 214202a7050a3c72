#include "ui/ui.h"

#include <cerrno>
#include <charconv>
#include <system_error>

#include "base/hash.h"
#include "base/text.h"
#include "millrace/errors.h"
#include "ui/access.h"
#include "ui/assets.h"
#include "ui/metrics.h"
#include "ui/page_data.h"

namespace millrace::ui {
namespace {

Response json_response(std::string body) {
  return {.body = std::move(body), .type = "application/json"};
}

class JobUi final : public Ui {
 public:
  JobUi(UiAddress address, const WatchedJob& job)
      : address_(std::move(address)),
        runner_(job.runner),
        bounded_(job.graph.bounded()),
        threads_(job.options.threads),
        plan_(plan_json(job, process_)),
        monitor_([this] { return runner_.status(); }),
        server_([this](const Request& request) { return answer(request); }) {
    runner_.watch_letters(std::bind_front(&LetterTally::add, letters_));
    port_ = server_.listen(address_.host, address_.port);
    if (port_ == 0 && address_.port_is_default) port_ = server_.listen(address_.host, 0);
    if (port_ != 0) return;
    const std::string cause = std::generic_category().message(errno);
    throw PipelineError(message("--ui: cannot listen on {}: {}. Name another address or port.",
                                format_address(address_.host, address_.port), cause));
  }

  std::string url() const override {
    return message("http://{}/", format_address(address_.host, port_));
  }

 private:
  Response answer(const Request& request) {
    if (auto refusal = refusal_of(request, address_)) return *std::move(refusal);
    if (auto asset = asset_at(request.path)) return *std::move(asset);
    if (request.path == "/api/plan") return json_response(plan_);

    const std::optional<Monitor::Recent> recent = monitor_.recent();
    if (!recent) return {503, "starting\n"};
    const Diagnosis diagnosis = diagnose(recent->trend(), bounded_);
    if (request.path == "/healthz") return health(diagnosis.state);
    if (request.path == "/metrics") {
      return {.body = metrics_text(*recent->now, diagnosis, threads_),
              .type = "text/plain; version=0.0.4; charset=utf-8"};
    }
    if (request.path == "/api/view") {
      std::int64_t last_point = 0;
      std::from_chars(request.of.data(), request.of.data() + request.of.size(), last_point);
      return json_response(view_json(
          {process_, recent->trend(), diagnosis, monitor_.points(last_point), letters_->groups()}));
    }
    if (request.path == "/api/windows") return windows(request.of);
    return {404, "There is nothing here. Try /, /metrics or /healthz.\n"};
  }

  static Response health(Diagnosis::State state) {
    const bool ill = state == Diagnosis::State::starting || state == Diagnosis::State::stalled;
    return ill ? Response{503, message("{}\n", state_name(state))} : Response{200, "ok\n"};
  }

  Response windows(const std::string& step) {
    // Each look pauses the job, so they are spaced out however many are asked for.
    const std::unique_lock lock(looking_, std::try_to_lock);
    if (!lock || std::chrono::steady_clock::now() < next_look_) {
      return {429, "The job is busy. Try again in a moment.\n"};
    }
    try {
      const auto began = std::chrono::steady_clock::now();
      Response response = json_response(open_windows_json(runner_, step));
      next_look_ = began + 20 * (std::chrono::steady_clock::now() - began);
      return response;
    } catch (const PipelineError& error) {
      return {404, error.what()};
    }
  }

  UiAddress address_;
  LocalRunner& runner_;
  bool bounded_;
  int threads_;
  int port_ = 0;
  std::string process_ = random_id();
  std::string plan_;
  /// Shared with the runner, which outlives this.
  std::shared_ptr<LetterTally> letters_ = std::make_shared<LetterTally>();
  std::mutex looking_;
  std::chrono::steady_clock::time_point next_look_;
  Monitor monitor_;
  HttpServer server_;
};

std::unique_ptr<Ui> serve(const UiAddress& address, const WatchedJob& job) {
  return std::make_unique<JobUi>(address, job);
}

}  // namespace
}  // namespace millrace::ui

extern "C" const millrace::UiModule millrace_connector{.address = millrace::ui::parse_address,
                                                       .serve = millrace::ui::serve};
