#include "cli/attendant.h"

#include <atomic>
#include <csignal>

#include "cli/status_text.h"
#include "host/clock.h"
#include "host/log.h"
#include "host/pause.h"

namespace millrace {
namespace {

constexpr auto kGlance = std::chrono::milliseconds(50);
constexpr auto kRedraw = std::chrono::milliseconds(500);

std::atomic<bool> signalled;

void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

void attend(const std::stop_token& ending, Runner& runner) {
  Timestamp drawn_at = system_time();
  std::int64_t read_by_then = 0;
  while (pause_for(kGlance, ending)) {
    if (signalled.exchange(false)) {
      // Not in the handler, since `timeout` and the like send one signal twice.
      handle_stop_signals(SIG_DFL);
      notice("Stopping at a checkpoint.");
      runner.stop();
    }
    const Duration elapsed = std::chrono::abs(system_time() - drawn_at);
    if (elapsed < kRedraw) continue;
    const JobStatus status = runner.status();
    const std::int64_t read = status.ledger.read_this_run;
    show_progress(progress_text(status, (read - read_by_then) * std::chrono::seconds(1) / elapsed));
    drawn_at = system_time();
    read_by_then = read;
  }
  show_progress("");
}

}  // namespace

Attendant::Attendant(Runner& runner) : thread_(attend, std::ref(runner)) {
  handle_stop_signals([](int) { signalled = true; });
}

Attendant::~Attendant() { handle_stop_signals(SIG_DFL); }

}  // namespace millrace
