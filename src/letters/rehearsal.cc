#include "letters/rehearsal.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "data/keys.h"
#include "engine/intake.h"
#include "engine/step_output.h"
#include "host/clock.h"
#include "letters/step_traits.h"

namespace millrace {
namespace {

/// Calls `take` with each batch that has come to one of the step's inputs.
void for_each_input(const Step& step, const std::map<StepId, Yield>& yields, const auto& take) {
  for (int input = 0; input < std::ssize(step.inputs); ++input) {
    const auto upstream = yields.find(step.inputs[input].step);
    if (upstream == yields.end()) continue;
    for (const Batch& batch : upstream->second.batches[step.inputs[input].port]) take(input, batch);
  }
}

std::string detour_of(const Step& step, int port, const Batch& batch, RowId row) {
  if (port != step.error_port) {
    return message("on its way back, `{}` sends it to another output", step.name);
  }
  std::string text = message("on its way back, it fails at `{}`: ", step.name);
  write_plain_value(*batch.columns->GetColumnByName("reason"), row, text);
  return text;
}

}  // namespace

Yield yield_of_source(const Graph& graph, StepId source, Decoded records) {
  const Step& step = graph.steps()[source];
  const auto& read = std::get<Step::Read>(step.work);
  const Timestamp now = system_time();
  std::vector<Rejection> undated;
  if (!read.event_time.field.empty()) {
    records.event_times =
        EventTimeReader(*read.source->schema(), read.event_time).read(*records.columns, undated);
  } else if (!read.source->bounded() && !read.source->has_event_times()) {
    records.event_times.assign(records.records.size(), now);
  }

  Yield yield;
  yield.account.in = std::ssize(records.origin.records);
  Batch rows{.columns = std::move(records.columns),
             .records = share(std::move(records.records)),
             .origin = std::make_shared<const Origin>(std::move(records.origin))};
  if (!records.event_times.empty()) rows.event_times = share(std::move(records.event_times));
  StepOutput out(step, yield, now);
  release_records(rows, std::move(undated), std::move(records.failures), out);
  return yield;
}

Rehearsal::Rehearsal(const Graph& graph, StepId source, StepId target)
    : graph_(graph), source_(source), target_(target), way_(descendants(graph, source)) {
  const std::vector<StepId> upstream = graph.ancestors(target);
  std::erase_if(way_, [&](StepId id) {
    return id == source || id == target || !std::ranges::contains(upstream, id);
  });
}

bool Rehearsal::is_one_to_one() const {
  const auto is_on_way = [&](Stream input) {
    return input.step == source_ || std::ranges::contains(way_, input.step);
  };
  const auto has_one_way_in = [&](StepId id) {
    return std::ranges::count_if(graph_.steps()[id].inputs, is_on_way) == 1;
  };
  return has_one_way_in(target_) && std::ranges::all_of(way_, [&](StepId id) {
           return has_one_way_in(id) && keeps_rows_whole(graph_.steps()[id]);
         });
}

bool Rehearsal::leads_on(Stream stream) const {
  const auto reads = [&](StepId id) {
    return std::ranges::contains(graph_.steps()[id].inputs, stream);
  };
  return reads(target_) || std::ranges::any_of(way_, reads);
}

Rehearsal::Result Rehearsal::run(Decoded records) {
  Result result{.fates = std::vector<Fate>(records.origin.records.size())};
  std::map<StepId, Yield> yields;
  yields[source_] = yield_of_source(graph_, source_, std::move(records));
  note(source_, yields[source_], result.fates);
  for (const StepId id : way_) {
    const Step& step = graph_.steps()[id];
    std::unique_ptr<Operator>& op = operators_[id];
    if (!op) op = std::get<Transform>(step.work).parallel();
    StepOutput out(step, yields[id], system_time());
    for_each_input(step, yields,
                   [&](int input, const Batch& batch) { op->process(input, batch, out); });
    op->advance(kBeginningOfTime, out);
    note(id, yields[id], result.fates);
  }
  for_each_input(graph_.steps()[target_], yields, [&](int input, const Batch& batch) {
    for (const RowId row : batch.rows()) {
      result.fates[(*batch.records)[row]].arrivals.push_back({result.batches.size(), row});
    }
    result.batches.emplace_back(input, batch);
  });
  return result;
}

void Rehearsal::note(StepId id, Yield& yield, std::vector<Fate>& fates) const {
  std::vector<bool> went_on(fates.size());
  for (int port = 0; port < std::ssize(yield.batches); ++port) {
    // Rows that have lost their records cannot be told to be any letter's.
    std::erase_if(yield.batches[port], [](const Batch& batch) { return !batch.records; });
    const bool is_on_way = leads_on({id, port});
    for (Batch& batch : yield.batches[port]) {
      for (const RowId row : batch.rows()) {
        const RecordId record = (*batch.records)[row];
        Fate& fate = fates[record];
        if (batch.keys) fate.keys += (*batch.keys)[row].bytes;
        if (is_on_way) {
          fate.forked |= went_on[record];
          went_on[record] = true;
        } else {
          fate.detour = detour_of(graph_.steps()[id], port, batch, row);
        }
      }
      batch.keys = nullptr;
    }
  }
}

}  // namespace millrace
