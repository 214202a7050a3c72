#include "flink/splicer.h"

#include <algorithm>

#include "graph/placement.h"
#include "graph/step_facts.h"
#include "io/archive/archive_rows.h"

namespace millrace::flink {
namespace {

Spell all_together(const std::vector<Spell>& spells) {
  Spell whole;
  for (const Spell& spell : spells) {
    whole.active.append_range(spell.active);
    whole.unopened |= spell.unopened;
  }
  std::ranges::sort(whole.active);
  return whole;
}

}  // namespace

Splicer::Splicer(const Graph& graph, const Manifest& origin, int readers, Timestamp now)
    : graph_(graph) {
  for (StepId id = 0; id < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    const auto* read = std::get_if<Step::Read>(&step.work);
    if (read == nullptr || read->recorder == nullptr) continue;
    const auto stored = origin.sources.find(step.name);
    const bool is_recorded = stored != origin.sources.end() && !stored->second.recording.empty();
    const bool is_divided = source_as<Divisible>(step) != nullptr;
    strands_[id] = {is_recorded ? Recording::of(stored->second.recording)
                                : Recording{now, origin.ledger.lines[id].account.in, {.time = now}},
                    std::vector(is_divided ? readers : 1, Spell{.unopened = true})};
  }
}

void Splicer::hear(StepId source, int reader, const Arrival& arrival) {
  auto& [recording, latest] = strands_.at(source);
  for (const Spell& spell : arrival.spells) {
    latest[reader] = spell;
    Spell whole = all_together(latest);
    // Every reader times the same idleness.
    if (reader == 0) whole.idle = spell.idle;
    recording.next.add(whole);
  }
  recording.next.partition = arrival.partition;
  recording.next.time = arrival.time;
}

Batch Splicer::splice(StepId sink, int reader, Batch batch) {
  const Step& step = graph_.steps()[sink];
  if (sink_as<Recorder>(step) == nullptr) return batch;
  const StepId source = step.inputs.front().step;
  hear(source, reader, chunk_beginning_at(*batch.columns, 0).value_or(Arrival{}));
  Recording& recording = strands_.at(source).recording;
  batch.columns = renumbered(*batch.columns, recording);
  recording.sequence += batch.size();
  recording.next.spells.clear();
  return batch;
}

void Splicer::record_in(Manifest& manifest) const {
  for (const auto& [source, strand] : strands_) {
    manifest.sources[graph_.steps()[source].name].recording = strand.recording.bytes();
  }
}

}  // namespace millrace::flink
