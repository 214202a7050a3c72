#include "trace/trace.h"

#include "trace/tapped_graph.h"

namespace millrace {

Trace trace_events(Graph graph, JobOptions options, const ArchivedRuns& archive,
                   const TraceQuery& query) {
  Witness witness(graph, query);
  const Taps taps{
      .stand_in =
          [&](std::unique_ptr<Source> source, const Step& step) {
            return raw_events_of(std::move(source), step.name, archive);
          },
      .look_at = [&](Stream stream) { return std::bind_front(&Witness::see, &witness, stream); },
      .dead_letters = std::bind_front(&Witness::see_dead_letters, &witness)};
  const Ledger ledger = run_tapped(graph, std::move(options), taps);

  Trace trace{.matches = witness.matches(), .records = ledger.read()};
  for (const Ledger::Line& line : ledger.lines) {
    if (line.is_source) trace.unreadable += line.account.dead_letters();
  }
  for (const auto& [place, trail] : witness.trails()) {
    trace.events.push_back(
        {place.source, place.position, trail.raw, verdicts_on(trail, graph, ledger)});
  }
  return trace;
}

}  // namespace millrace
