// What a job tells those who watch it.

#include "engine/job.h"

namespace millrace {

void Job::show_letters(const Round& round) const {
  for (StepId id = 0; const Step& step : graph_.steps()) {
    const Yield& yield = round.turns[id++].yield;
    if (!step.error_port) continue;
    for (const Batch& letters : yield.batches[*step.error_port]) {
      letter_watcher_(step.name, letters);
    }
  }
}

void Job::note_attempt(const Commits::Attempt& attempt) {
  std::vector<std::pair<Vitals::Step*, double>> weights;
  double total = 0;
  for (StepId id = 0; const Step& step : graph_.steps()) {
    Vitals::Step& sink = status_.vitals.steps[id++];
    if (!commits_.commits_to(step.name, attempt.destination)) continue;
    const bool took_part = std::ranges::contains(attempt.epochs, step.name, &Committable::step);
    sink.waiting_for = took_part ? attempt.unavailable : "";
    total += weights.emplace_back(&sink, commits_.pending_bytes(step.name) + 1).second;
  }
  for (const auto& [sink, weight] : weights) {
    sink->committing += std::chrono::round<std::chrono::nanoseconds>(attempt.took * weight / total);
  }
}

Vitals Job::vitals() const {
  Vitals vitals = status_.vitals;
  vitals.held_back = commits_.full();
  for (StepId id = 0; Vitals::Step& step : vitals.steps) {
    const std::string& name = graph_.steps()[id++].name;
    step.uncommitted_bytes = commits_.pending_bytes(name);
    if (commits_.commits_to(name, committing_to_)) step.committing_since = committing_since_.load();
  }
  return vitals;
}

}  // namespace millrace
