// What a job does with its sinks: open, commit, wait, rest and wind up.

#include <algorithm>

#include "base/text.h"
#include "engine/job.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRestAfter = 2s;
constexpr Duration kShortestBackoff = 20ms;
constexpr Duration kLongestBackoff = 1s;

}  // namespace

SinkContext Job::context_of(StepId sink) const {
  SinkContext context = sink_context(graph_, sink, origin_, inputs_);
  context.disk = surroundings_.disk;
  context.staging = folder_.staging_path(origin_.run_id, context.step);
  context.threads = options_.threads;
  context.memory = surroundings_.budget.sinks;
  // An empty input, by which a table knows that a new run may make these letters again.
  if (options_.retry_only && origin_.bounded) context.inputs = {{.name = "dead letters"}};
  return context;
}

Job::Task Job::open_sinks() {
  const auto unavailable = std::make_shared<std::string>();
  const auto open = [this, unavailable](int) {
    try {
      for (; opened_ < std::ssize(graph_.steps()); ++opened_) {
        const auto* write = std::get_if<Step::Write>(&graph_.steps()[opened_].work);
        if (write == nullptr) continue;
        const Manifest::SinkRecord& record = origin_.sinks.at(graph_.steps()[opened_].name);
        if (record.rewrites) dynamic_cast<RewritableSink&>(*write->sink).rewrite(record.rewrite);
        write->sink->open(context_of(opened_));
      }
    } catch (const Unavailable& error) {
      *unavailable = error.what();
      return;
    }
    // Only now: a sink that refuses a new run must leave the earlier run able to resume.
    options_.replay != nullptr ? folder_.overlay(origin_) : folder_.adopt(origin_);
  };
  const auto attach = [this, unavailable] {
    wait_for(*unavailable);
    for (StepId id = 0; Vitals::Step& step : status_.vitals.steps) {
      step.waiting_for = id++ == opened_ ? *unavailable : "";
    }
    if (!unavailable->empty()) return;
    for (const Step& step : graph_.steps()) {
      const auto* write = std::get_if<Step::Write>(&step.work);
      if (write != nullptr) commits_.attach(step.name, write->sink->destination());
    }
    commits_.attach(kRetriedLetters, retries_);
    open_ = true;
  };
  return {open, attach};
}

Job::Task Job::commit() {
  const auto attempts = std::make_shared<std::vector<Commits::Attempt>>(commits_.attempts());
  const auto attempt_all = [this, attempts](int) {
    for (Commits::Attempt& attempt : *attempts) {
      committing_since_ = surroundings_.clock();
      committing_to_ = attempt.destination;
      attempt.run();
    }
    committing_to_ = nullptr;
  };
  const auto record = [this, attempts] {
    for (const Commits::Attempt& attempt : *attempts) note_attempt(attempt);
    const std::string unavailable = commits_.record(*attempts, status_.ledger);
    if (commits_.needs_checkpoint()) pacer_.demand_checkpoint();
    wait_for(unavailable);
  };
  return {attempt_all, record};
}

void Job::wait_for(const std::string& reason) {
  if (!reason.empty() && reason != status_.waiting_for) {
    surroundings_.notify(message("Waiting: {}", reason));
  }
  status_.waiting_for = reason;
  backoff_ =
      reason.empty() ? Duration{0} : std::clamp(2 * backoff_, kShortestBackoff, kLongestBackoff);
  const Timestamp now = surroundings_.clock();
  retry_at_ = reason.empty() ? kBeginningOfTime : now + backoff_;
  rest_at_ = now + kRestAfter;
}

Job::Task Job::rest() {
  rest_at_ = kEndOfTime;
  return {.run =
              [destinations = commits_.destinations()](int) {
                for (Destination* destination : destinations) destination->rest();
              },
          .finish = [] {}};
}

Job::Task Job::wind_up() {
  return {.run =
              [this, rest = rest().run](int worker) {
                rest(worker);
                // Nothing else runs any more, so these can be read without the lock.
                for (const auto& [source, snapshot] : unacknowledged_) {
                  intake_.acknowledge(source, snapshot);
                }
                folder_.settle([&](Manifest& manifest) {
                  commits_.record_in(manifest);
                  manifest.ledger = status_.ledger;
                });
              },
          .finish = [this] { over_ = true; }};
}

}  // namespace millrace
