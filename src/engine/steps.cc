#include "engine/steps.h"

#include <algorithm>

#include "base/invariant.h"
#include "base/text.h"
#include "engine/retries.h"
#include "engine/step_output.h"
#include "engine/vitals.h"

namespace millrace {
namespace {

/// Gives each shard the rows of its key groups, as a selection of the same columns.
void route(const Batch& batch, int input, std::vector<Turn::Shard>& shards) {
  invariant(batch.keys != nullptr, "rows for a keyed operator have keys");
  const int count = static_cast<int>(shards.size());
  if (count == 1) {
    shards[0].inbox.emplace_back(input, batch);
    return;
  }
  const std::span<const RowId> rows = batch.rows();
  std::vector<int> owners(rows.size());
  std::ranges::transform(rows, owners.begin(), [&](RowId row) {
    return KeyGroups::shard_of((*batch.keys)[row].group(), count);
  });
  // A pass for each shard needs no branch, and beats appending to one vector or another.
  Rows share(rows.size() + 1);
  for (int shard = 0; shard < count; ++shard) {
    RowId* end = share.data();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      *end = rows[i];
      end += owners[i] == shard ? 1 : 0;
    }
    if (end != share.data())
      shards[shard].inbox.emplace_back(input, batch.select({share.data(), end}));
  }
}

Timestamp least_watermark(const Round& round, const Step& step) {
  Timestamp watermark = kEndOfTime;
  for (const Stream input : step.inputs) {
    watermark = std::min(watermark, round.turns[input.step].yield.progress.watermark);
  }
  return watermark;
}

Batch without_superseded(const Batch& batch) {
  Rows rows(std::from_range, batch.rows());
  std::erase_if(
      rows, [&](RowId row) { return (*batch.panes)[row].retraction == Retraction::superseded; });
  return batch.select(std::move(rows));
}

/// Calls `take` with each batch that the step's inputs emitted, and each that is retried there.
void receive(Round& round, const Graph& graph, StepId id, const auto& take) {
  const Step& step = graph.steps()[id];
  Turn& turn = round.turns[id];
  turn.received.resize(step.inputs.size());
  for (int input = 0; input < std::ssize(step.inputs); ++input) {
    const Yield& upstream = round.turns[step.inputs[input].step].yield;
    for (const Batch& batch : upstream.batches[step.inputs[input].port]) {
      turn.received[input] += batch.size();
      turn.yield.account.in += batch.size();
      if (step.takes_superseded_rows || !batch.panes) {
        take(input, batch);
        continue;
      }
      const Batch wanted = without_superseded(batch);
      turn.yield.account.verdicts.filtered += batch.size() - wanted.size();
      if (!wanted.empty()) take(input, wanted);
    }
  }
  if (!round.retry || round.retry->step != id) return;
  for (auto& [input, rows] : std::exchange(round.retry->rows, {})) {
    const Stream stream = step.inputs[input];
    turn.yield.account.in += rows.size();
    take(input, arriving_now(std::move(rows), graph.shape(stream),
                             round.turns[stream.step].yield.progress.watermark));
  }
}

Sink* sink_of(const Step& step) {
  const auto* write = std::get_if<Step::Write>(&step.work);
  return write != nullptr ? write->sink.get() : nullptr;
}

}  // namespace

Steps::Steps(const Graph& graph, int workers, Replay* replay) : graph_(graph), replay_(replay) {
  for (const Step& step : graph.steps()) {
    Instances instances;
    instances.parallel.resize(workers);
    for (const Stream input : step.inputs) {
      instances.depth = std::max(instances.depth, instances_[input.step].output_depth);
    }
    const auto* transform = std::get_if<Transform>(&step.work);
    const bool keyed = transform != nullptr && transform->keyed;
    instances.output_depth = instances.depth + (keyed ? 1 : 0);
    instances_.push_back(std::move(instances));
  }
}

Steps::Steps(const Graph& graph, StateStore& store, int workers, int shards, Replay* replay)
    : Steps(graph, workers, replay) {
  for (StepId id = 0; id < std::ssize(instances_); ++id) {
    if (instances_[id].output_depth == instances_[id].depth) continue;
    divide(id, shards);
    for (int number = 0; number < shards; ++number) {
      add_shard(id, store, KeyGroups::of_shard(number, shards));
    }
  }
}

void Steps::add_shard(StepId id, StateStore& store, KeyGroups groups) {
  const Step& step = graph_.steps()[id];
  const auto earlier_tables = std::ssize(store.tables);
  auto op = std::get<Transform>(step.work).keyed([&](std::string_view table) {
    return TableHome{&store, message("{}/{}", step.name, table), groups};
  });
  shards(id).push_back(
      {std::move(op), {store.tables.begin() + earlier_tables, store.tables.end()}});
}

std::vector<Stage> Steps::stages(const StateFolder& folder) {
  std::vector<Stage> stages;
  const int deepest =
      std::ranges::max_element(instances_, {}, &Instances::output_depth)->output_depth;
  for (int depth = 0; depth <= deepest; ++depth) {
    stages.push_back({.run = [this, depth](Round& round, int, int worker) {
      run_stateless(round, depth, worker);
    }});
    // The sinks all write in the last stage, so that a slow one delays no keyed step.
    std::vector<std::function<void(Round&)>> parts;
    for (StepId id = 0; id < std::ssize(instances_); ++id) {
      if (depth == deepest && sink_of(graph_.steps()[id]) != nullptr) {
        parts.emplace_back([this, id](Round& round) { write(round, id); });
      }
      for (int shard = 0; instances_[id].depth == depth && shard < std::ssize(shards(id));
           ++shard) {
        parts.emplace_back([this, id, shard, &folder](Round& round) {
          round.purpose == Round::Purpose::checkpoint ? save_shard(round, id, shard, folder)
                                                      : run_shard(round, id, shard);
        });
      }
    }
    stages.push_back({.parts = static_cast<int>(parts.size()),
                      .ordered = true,
                      .stateful = true,
                      .run = [parts](Round& round, int part, int) { parts[part](round); }});
  }
  return stages;
}

void Steps::run_stateless(Round& round, int depth, int worker) {
  for (StepId id = 0; id < std::ssize(instances_); ++id) {
    const Instances& instances = instances_[id];
    if (instances.depth == depth) {
      enter(round, id, worker);
    } else if (instances.output_depth == depth) {
      leave(round.turns[id]);
    }
  }
}

void Steps::enter(Round& round, StepId id, int worker) {
  const Step& step = graph_.steps()[id];
  Turn& turn = round.turns[id];
  const Stopwatch stopwatch(turn.busy);
  const Timestamp watermark = least_watermark(round, step);
  if (const Sink* sink = sink_of(step)) {
    auto& inbox = turn.shards.emplace_back().inbox;
    receive(round, graph_, id, [&](int input, const Batch& batch) {
      const Batch rows = replay_ != nullptr ? replay_->confine(id, batch) : batch;
      turn.yield.account.verdicts.filtered += batch.size() - rows.size();
      if (!rows.empty()) inbox.emplace_back(input, sink->encode(rows));
    });
    turn.yield.progress = {watermark};
    StepOutput out(step, turn.yield, round.now);
    for (Amendment& amendment : turn.amendments) {
      out.verdicts().accepted -= std::ssize(amendment.rejections);
      out.reject(amendment.rows, std::move(amendment.rejections));
    }
  } else if (const auto* transform = std::get_if<Transform>(&step.work)) {
    std::unique_ptr<Operator>& op = instances_[id].parallel[worker];
    if (!op) op = transform->parallel();
    turn.shards.resize(instances_[id].divided_among);
    std::function<void(Batch, int)> exchange;
    if (transform->keyed) {
      exchange = [&](const Batch& batch, int port) { route(batch, port, turn.shards); };
    }
    StepOutput out(step, turn.yield, round.now, std::move(exchange));
    const bool too_late =
        round.retry && transform->keyed &&
        (round.after_end ? !turn.outlasts : watermark == kEndOfTime && !remembers_for_good(step));
    receive(round, graph_, id, [&](int input, const Batch& batch) {
      too_late ? reject_after_end(batch, out) : op->process(input, batch, out);
    });
    turn.yield.progress = op->advance(watermark, out);
  } else if (round.retry) {
    for (Batch& rows : turn.yield.batches[0]) {
      rows = arriving_now(std::move(rows), graph_.shape({id}), turn.yield.progress.watermark);
    }
  }
}

void Steps::run_shard(Round& round, StepId id, int number) {
  Shard& shard = shards(id)[number];
  Turn::Shard& turn = round.turns[id].shards[number];
  const Stopwatch stopwatch(turn.busy);
  if (round.after_end && !round.turns[id].outlasts) {
    turn.yield.progress = {kEndOfTime};
    return;
  }
  StepOutput out(graph_.steps()[id], turn.yield, round.now);
  for (auto& [input, batch] : turn.inbox) shard.op->process(input, std::move(batch), out);
  shard.watermark = std::max(shard.watermark, round.turns[id].yield.progress.watermark);
  turn.yield.progress = shard.op->advance(shard.watermark, out);
  for (StateTable* table : shard.tables) {
    table->maintain(round.now);
    turn.next_due = std::min(turn.next_due, table->next_due(Domain::event_time));
  }
}

void Steps::save_shard(Round& round, StepId id, int number, const StateFolder& folder) {
  Turn::Shard& turn = round.turns[id].shards[number];
  const Stopwatch stopwatch(turn.busy);
  if ((round.is_final || round.after_end) && !round.turns[id].outlasts) return;
  for (StateTable* table : shards(id)[number].tables) {
    turn.journals.push_back(folder.extend_journal(*table, round.epoch));
  }
}

void Steps::leave(Turn& turn) {
  const Stopwatch stopwatch(turn.busy);
  Yield& whole = turn.yield;
  whole.progress = {kEndOfTime};
  for (Turn::Shard& shard : turn.shards) {
    whole.account += shard.yield.account;
    whole.reasons.merge(shard.yield.reasons);
    whole.progress.watermark = std::min(whole.progress.watermark, shard.yield.progress.watermark);
    whole.progress.unfinished |= shard.yield.progress.unfinished;
    for (std::size_t port = 0; port < shard.yield.batches.size(); ++port) {
      whole.batches[port].append_range(std::exchange(shard.yield.batches[port], {}));
    }
  }
  for (std::vector<Batch>& batches : whole.batches) batches = gather(std::move(batches));
}

void Steps::write(Round& round, StepId id) {
  Sink& sink = *sink_of(graph_.steps()[id]);
  Turn& turn = round.turns[id];
  const Stopwatch stopwatch(turn.busy);
  for (const auto& [input, batch] : std::exchange(turn.shards[0].inbox, {})) {
    sink.write(batch);
    turn.yield.account.verdicts.accepted += batch.size();
  }
  if (round.is_final && !round.after_end) sink.end_input();
  if (round.purpose == Round::Purpose::checkpoint) turn.prepared = sink.prepare(round.epoch);
}

}  // namespace millrace
