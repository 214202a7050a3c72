#include "trace/trace.h"

#include <arrow/util/io_util.h>

#include "engine/local_runner.h"
#include "host/status.h"
#include "trace/tapped_graph.h"

namespace millrace {

Trace trace_events(Graph graph, JobOptions options, const ArchivedRuns& archive,
                   const TraceQuery& query) {
  Witness witness(graph, query);
  const Graph tapped = tapped_graph(graph, archive, witness);
  const auto scratch = must(arrow::internal::TemporaryDir::Make("millrace-trace-"));
  options.state_folder = scratch->path().ToString();
  options.checkpoint_interval = std::chrono::hours(24);
  options.catch_up = true;
  options.keep_going = true;
  const Ledger ledger = LocalRunner(tapped, options).run().ledger;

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
