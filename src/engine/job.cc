// A job's rounds and checkpoints. What it does with its sinks is in job_commits.cc.

#include "engine/job.h"

#include <algorithm>

#include "base/invariant.h"
#include "base/text.h"

namespace millrace {
namespace {

bool keeps_state(const Round& checkpoint) {
  return !checkpoint.is_final || std::ranges::any_of(checkpoint.turns, &Turn::outlasts);
}

}  // namespace

Job::Job(const Graph& graph, JobOptions options, Surroundings surroundings)
    : graph_(graph),
      options_(std::move(options)),
      surroundings_(std::move(surroundings)),
      folder_(*surroundings_.disk, options_.state_folder),
      store_{std::move(surroundings_.cold), surroundings_.budget.state},
      intake_(graph, options_.replay),
      pacer_(options_, surroundings_.longest_nap) {
  const auto* last = std::get_if<Step::Write>(&graph.steps().back().work);
  invariant(last != nullptr && last->dead_letters, "a graph ends with a sink for dead letters");
  if (!store_.cold) {
    const Budget& budget = surroundings_.budget;
    store_.cold =
        make_rocksdb_store(folder_.cold_path(kLiveCold), budget.cold_cache, budget.shards);
  }
}

void Job::start() {
  if (!options_.retry_only) inputs_ = list_inputs(graph_);
  origin_ = starting_manifest(graph_, options_, inputs_,
                              options_.fresh ? std::nullopt : folder_.read_manifest());
  if (origin_.epoch == 0) origin_.began_at = surroundings_.clock().time_since_epoch().count();
  if (options_.replay != nullptr) options_.replay->begin(origin_, folder_.read_manifest());
  intake_.restore_watermarks(origin_);
  if (reads_sources()) intake_.open(origin_, surroundings_.budget.chunk_bytes);
  // Only once it is open does a stream know what it has yet to read.
  if (!options_.retry_only) inputs_.merge(list_inputs(graph_, /*bounded=*/false));
  restore();
  commits_.start(origin_);
  pacer_.start(origin_.epoch + 1, origin_.ended, surroundings_.clock());
}

void Job::load() {
  const std::optional<Manifest> stored = folder_.read_manifest();
  origin_ = stored.value_or(Manifest{});
  if (origin_.state_layouts != state_layouts_of(graph_)) {
    throw PipelineError(
        message("the state in {} is not this pipeline's. Give the pipeline, "
                "variables and flags that the job ran with.",
                options_.state_folder));
  }
  restore();
}

void Job::restore() {
  status_.resumed = origin_.epoch > 0 && options_.replay == nullptr;
  status_.began_at = Timestamp(Duration(origin_.began_at));
  status_.ledger = origin_.ledger;
  status_.vitals.steps.resize(graph_.steps().size());
  cold_snapshot_ = origin_.cold;
  if (!cold_snapshot_.empty()) store_.cold->restore(folder_.cold_path(cold_snapshot_));
  steps_.emplace(graph_, store_, options_.threads, surroundings_.budget.shards, options_.replay);

  const bool has_work = !origin_.ended || !origin_.pending.empty() || options_.retry_only;
  if (has_work && !origin_.journals.empty()) {
    std::vector<std::future<void>> replays;
    replays.reserve(store_.tables.size());
    for (StateTable* table : store_.tables) {
      replays.push_back(std::async(
          surroundings_.restore,
          [this, table, now = surroundings_.clock()] { folder_.replay(origin_, *table, now); }));
    }
    for (std::future<void>& replay : replays) replay.get();
  }

  std::vector<Stage> stages = intake_.stages();
  stages.append_range(steps_->stages(folder_));
  stages.push_back({.run = [this](Round& round, int, int) { close_round(round); }});
  flow_.emplace(std::move(stages));
}

std::optional<Job::Task> Job::take(Role role, const Pick& pick) {
  if (role == Role::work) return work(pick);
  if (!wants(role)) return std::nullopt;
  if (role == Role::checkpoint) return write_checkpoint();

  const bool gives_up =
      pacer_.stopping() && !status_.waiting_for.empty() && (!open_ || pacer_.done());
  Task task = gives_up           ? wind_up()
              : !open_           ? open_sinks()
              : commits_.ready() ? commit()
              : pacer_.done()    ? wind_up()
                                 : rest();
  committing_ = true;
  task.finish = [this, finish = std::move(task.finish)] {
    committing_ = false;
    finish();
  };
  return task;
}

bool Job::wants(Role role) const {
  if (role == Role::checkpoint) return unwritten_.has_value();
  return !over_ && !committing_ && surroundings_.clock() >= wake_time(Role::commit);
}

Timestamp Job::wake_time(Role role) const {
  if (role == Role::work) return pacer_.wake_time();
  if (role == Role::checkpoint) return kEndOfTime;
  if (!open_ || commits_.ready()) return retry_at_;
  return pacer_.done() ? kBeginningOfTime : rest_at_;
}

std::optional<Job::Task> Job::work(const Pick& pick) {
  const bool has_room = std::cmp_less(flow_->in_flight(), surroundings_.budget.rounds);
  if (open_ && !paused_ && has_room && !flow_->admitting()) {
    auto round = pacer_.next(surroundings_.clock(), quiet(), !commits_.full());
    if (round) admit(*std::move(round));
  }
  const std::optional<Flow::Work> work = flow_->take(pick);
  if (!work) return std::nullopt;
  return Task{.run = [work](int worker) { work->stage->run(*work->round, work->part, worker); },
              .finish =
                  [this, work] {
                    const bool was_admitting = flow_->admitting();
                    flow_->finish(*work);
                    if (was_admitting && !flow_->admitting()) pacer_.polled(graph_, *work->round);
                    while (const auto round = flow_->retire()) retire(*round);
                  }};
}

void Job::retry(Retry retry) {
  waiting_retry_ = std::move(retry);
  pacer_.demand_tick();
}

void Job::admit(Round round) {
  round.turns.resize(graph_.steps().size());
  round.after_end = origin_.ended;
  if (round.is_final && !round.after_end) {
    origin_.outlasting = steps_to_outlast(graph_, status_.ledger);
  }
  for (std::size_t id = 0; id < round.turns.size(); ++id) {
    round.turns[id].outlasts = std::ranges::contains(origin_.outlasting, graph_.steps()[id].name);
  }
  if (round.purpose == Round::Purpose::tick && waiting_retry_) {
    round.retry = std::exchange(waiting_retry_, std::nullopt);
    round.turns[round.retry->step].yield = std::move(round.retry->settled);
  }
  for (auto& [source, snapshot] : std::exchange(unacknowledged_, {})) {
    round.turns[source].acknowledged = std::move(snapshot);
  }
  if (round.purpose == Round::Purpose::checkpoint) {
    commits_.hand_amendments(graph_, round);
  }
  flow_->admit(std::move(round));
}

// The slow parts of ending a round, done outside the runner's lock.
void Job::close_round(Round& round) {
  if (letter_watcher_) show_letters(round);
  round.reading.reset();
  count_sent(round);
  if (round.purpose == Round::Purpose::checkpoint && keeps_state(round) &&
      store_.cold->version() != cold_version_) {
    cold_version_ = store_.cold->version();
    cold_snapshot_ = std::to_string(round.epoch);
    const std::string path = folder_.cold_path(cold_snapshot_);
    store_.cold->snapshot(path);
    surroundings_.disk->sync(folder_of(path));
  }
}

void Job::retire(Round& round) {
  post(graph_, round, status_.ledger);
  if (round.retry) retries_.retired(round, status_.ledger);
  if (!options_.keep_going && !round.retry) failures_.observe(graph_, round, status_.ledger);
  pacer_.retired(round);
  status_.vitals.observe(round);
  if (round.purpose == Round::Purpose::checkpoint) unwritten_ = snapshot_of(round);
  if (round.purpose == Round::Purpose::read) note_sources(round);
}

void Job::note_sources(const Round& round) {
  status_.watermark = kEndOfTime;
  status_.bytes_left.reset();
  std::string waiting_for;
  for (std::size_t id = 0; id < round.turns.size(); ++id) {
    if (!status_.ledger.lines[id].is_source) continue;
    const Turn& turn = round.turns[id];
    status_.watermark = std::min(status_.watermark, turn.yield.progress.watermark);
    if (const auto left = turn.backlog.bytes_left) {
      status_.bytes_left = status_.bytes_left.value_or(0) + *left;
    }
    if (waiting_for.empty()) waiting_for = turn.backlog.waiting_for;
  }
  if (!waiting_for.empty() && waiting_for != sources_waiting_for_) {
    surroundings_.notify(message("Waiting: {}", waiting_for));
  }
  sources_waiting_for_ = waiting_for;
}

Snapshot Job::snapshot_of(Round& round) {
  checkpoint_began_ = round.now;
  Snapshot snapshot{.manifest = origin_};
  Manifest& manifest = snapshot.manifest;
  manifest.epoch = round.epoch;
  manifest.ended = round.is_final;
  manifest.cold = keeps_state(round) ? cold_snapshot_ : "";
  manifest.journals.clear();
  manifest.ledger = status_.ledger;
  for (StepId id = 0; id < std::ssize(round.turns); ++id) {
    Turn& turn = round.turns[id];
    const Ledger::Line& line = status_.ledger.lines[id];
    if (line.is_source && reads_sources()) {
      manifest.sources[line.step] = {turn.position, turn.watermarks, turn.recording};
      positions_[id] = turn.position;
    }
    for (const Amendment& amendment : turn.amendments) commits_.amend(amendment.epoch);
    for (const Turn::Shard& shard : turn.shards) {
      for (const ExtendedJournal& extended : shard.journals) {
        if (extended.journal.size > 0) manifest.journals.push_back(extended.journal);
        snapshot.to_sync.append_range(extended.to_sync);
      }
    }
    if (turn.prepared) {
      commits_.prepared(line.step, round.epoch, *turn.prepared);
      snapshot.to_sync.append_range(turn.prepared->to_sync);
    }
  }
  if (const auto removal = retries_.prepare()) {
    commits_.prepared(kRetriedLetters, round.epoch, *removal);
  }
  commits_.record_in(manifest);
  if (options_.replay != nullptr) {
    options_.replay->approve(manifest, pacer_.has_read_all());
    origin_.sinks = manifest.sinks;
  }
  return snapshot;
}

Job::Task Job::write_checkpoint() {
  const auto snapshot = std::make_shared<Snapshot>(*std::exchange(unwritten_, std::nullopt));
  return {.run = [this, snapshot](int) { folder_.write(std::move(*snapshot)); },
          .finish =
              [this, epoch = snapshot->manifest.epoch] {
                commits_.durable(epoch);
                unacknowledged_ = positions_;
                pacer_.checkpoint_written();
                status_.vitals.checkpointed(surroundings_.clock() - checkpoint_began_);
              }};
}

void Job::inspect(std::string_view step, const std::function<void(const StateEntry&)>& visit) {
  std::vector<std::string> stateful;
  for (StepId id = 0; id < std::ssize(graph_.steps()); ++id) {
    if (steps_->shards(id).empty()) continue;
    stateful.push_back(graph_.steps()[id].name);
    if (stateful.back() != step) continue;
    for (Steps::Shard& shard : steps_->shards(id)) shard.op->inspect(visit);
    return;
  }
  throw PipelineError(
      message("no step named `{}` holds state. {}", step, did_you_mean(step, stateful)));
}

JobStatus Job::status() const {
  JobStatus status = status_;
  if (open_) status.phase = pacer_.phase();
  if (over_ && (!open_ || commits_.ready())) {
    status.phase = Phase::stopped;
  } else if (over_ && origin_.ended && origin_.pending.empty()) {
    status.phase = Phase::already_finished;
  } else if (!over_ && pacer_.done()) {
    status.phase = Phase::stopping;
  }
  if (!over_ && status.waiting_for.empty()) status.waiting_for = sources_waiting_for_;
  status.vitals = vitals();
  status.checkpointed = commits_.checkpointed();
  status.committed = commits_.committed();
  status.state_in_memory = store_.memory();
  status.state_on_disk = store_.cold->size_on_disk();
  return status;
}

}  // namespace millrace
