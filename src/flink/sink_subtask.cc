// Runs every sink, and keeps the job's ledger, status and manifest.

#include <algorithm>
#include <thread>

#include "base/text.h"
#include "engine/accounting.h"
#include "engine/state_folder.h"
#include "engine/steps.h"
#include "flink/committer.h"
#include "flink/share_record.h"
#include "flink/splicer.h"
#include "flink/subtask.h"
#include "flink/tally.h"
#include "graph/step_facts.h"
#include "host/clock.h"

namespace millrace::flink {
namespace {

constexpr Duration kPause = std::chrono::milliseconds(20);
constexpr Duration kStatusInterval = std::chrono::milliseconds(250);

void show_counters(const Ledger& ledger) {
  for (const auto& [step, type, is_source, account] : ledger.lines) {
    Counts counters = account.counts;
    counters.insert({{"in", account.in},
                     {"filtered", account.verdicts.filtered},
                     {"duplicate", account.verdicts.duplicate},
                     {"dead_letters", account.dead_letters()},
                     {"emitted", account.emitted},
                     {"held", account.verdicts.held}});
    for (const auto& [name, value] : counters) {
      reply(Reply::counter, value, message("{}.{}", step, name));
    }
  }
}

class SinkSubtask final : public Subtask {
 public:
  explicit SinkSubtask(const Assignment& assignment)
      : assignment_(assignment),
        graph_(assignment.graph),
        submission_(assignment.submission),
        folder_(local_disk(), assignment.options.state_folder),
        steps_(graph_, 1),
        senders_(assignment.topology, assignment.place.vertex),
        shares_(assignment.topology.front().parallelism),
        tally_(graph_) {
    for (StepId id = 0; id < std::ssize(graph_.steps()); ++id) {
      if (is_sink(graph_.steps()[id])) sinks_.push_back(id);
    }
  }

  void start(const std::vector<std::string>& snapshots) override {
    lock_ = submission_.job().wait_for_sinks([this] { submission_.check_not_dismissed(); });
    submission_.check_not_dismissed();
    Inputs inputs = assignment_.inputs();
    manifest_ = snapshots.empty() ? assignment_.ticket.origin : resume(snapshots.front(), inputs);
    inputs.merge(list_inputs(graph_, /*bounded=*/false));
    splicer_.emplace(graph_, manifest_, static_cast<int>(shares_.size()), system_time());
    committer_.commits().start(manifest_);
    for (const StepId id : sinks_) open(id, inputs);

    // Only now: a sink that refuses a new run must leave the earlier run able to resume.
    folder_.adopt(manifest_);
    submission_.remove_other_runs();
    if (!snapshots.empty()) publish(manifest_);
    // So that whoever comes next looks for this run's checkpoints.
    if (manifest_.epoch == 0) folder_.write({manifest_});
    is_open_ = true;
    has_prepared_ = manifest_.ended;
  }

  void receive(const Parcel& parcel) override {
    senders_.hear(parcel);
    if (parcel.gauges) gauges_[parcel.from] = *parcel.gauges;
    if (!parcel.tally.empty()) tally_.add(parcel.tally);
    const int sender = parcel.from.index;
    if (!parcel.share.empty()) shares_[sender] = parcel.share;
    for (const auto& [source, arrival] : parcel.arrivals) splicer_->hear(source, sender, arrival);
    Round round = blank_round(graph_, {.now = system_time()});
    for (const Parcel::Item& item : parcel.items) {
      Batch batch = splicer_->splice(item.step, sender, item.batch);
      round.turns[item.step].shards = {{.inbox = {{item.input, std::move(batch)}}}};
      steps_.write(round, item.step);
    }
    tally_.add(round);
    // Not taking parcels is what makes the sources wait.
    for (tick(); committer_.is_behind(); tick()) std::this_thread::sleep_for(kPause);
  }

  void tick() override {
    committer_.carry_on(manifest_.ledger);
    if (halt_is_durable_ && !settled_ && committer_.is_done_with(manifest_.epoch)) {
      committer_.rest();
      committer_.commits().record_in(manifest_);
      publish(manifest_);
      settled_ = true;
    }
    tell();
  }

  std::string snapshot(std::int64_t checkpoint) override {
    const Activity activity = senders_.least().activity;
    const bool ended = activity == Activity::ended;
    if (!std::exchange(has_prepared_, true) || !tally_.empty() || ended != manifest_.ended ||
        committer_.commits().needs_checkpoint()) {
      end_epoch(ended);
    }
    // Readers resume from their own copies. A replay takes its bearings from this one.
    for (auto& [name, source] : unite_shares(graph_, shares_).sources) {
      manifest_.sources[name] = std::move(source);
    }
    splicer_->record_in(manifest_);
    committer_.commits().record_in(manifest_);
    halt_is_taken_ = activity != Activity::running;
    taken_[checkpoint] = {manifest_, halt_is_taken_};
    tell();

    std::string bytes;
    ByteWriter out(bytes);
    out.varint(submission_.number());
    out.varint(manifest_.ledger.read_this_run);
    out.raw(encode_manifest(manifest_));
    return bytes;
  }

  void complete(std::int64_t checkpoint) override {
    const std::optional<Taken> taken = take_up_to(taken_, checkpoint);
    if (!taken || settled_) return;
    if (!std::exchange(has_checkpoint_, true)) submission_.remove_earlier_submissions();
    if (taken->manifest.epoch > committer_.commits().checkpointed()) publish(taken->manifest);
    committer_.commits().durable(taken->manifest.epoch);
    halt_is_durable_ = taken->is_halted;
    tick();
  }

 private:
  struct Taken {
    Manifest manifest;
    bool is_halted = false;
  };

  Manifest resume(std::string_view snapshot, const Inputs& inputs) const {
    ByteReader in(snapshot);
    const bool is_same_command = std::cmp_equal(in.varint(), submission_.number());
    const auto read = static_cast<std::int64_t>(in.varint());
    const Manifest stored = decode_manifest(in.rest(), "Flink's checkpoint");
    Manifest resumed = starting_manifest(graph_, assignment_.options, inputs, stored);
    if (resumed.run_id != assignment_.ticket.origin.run_id) {
      throw JobError(
          "Flink's checkpoint is not of this run and its input. Start anew with --fresh.");
    }
    if (stored.epoch < assignment_.ticket.origin.epoch) {
      throw JobError(message(
          "the job has gone on since the savepoint or checkpoint that was found, so resuming would "
          "repeat rows. Move its last savepoint into {}, or start a new run with --fresh.",
          submission_.savepoints_path()));
    }
    resumed.ledger.read_this_run = is_same_command ? read : 0;
    return resumed;
  }

  void open(StepId id, const Inputs& inputs) {
    SinkContext context = sink_context(graph_, id, manifest_, inputs);
    context.disk = &local_disk();
    context.staging = folder_.staging_path(manifest_.run_id, context.step);
    context.threads = assignment_.options.threads;
    context.memory = assignment_.budget().sinks;
    Sink& sink = *std::get<Step::Write>(graph_.steps()[id].work).sink;
    while (!committer_.try_to_open(sink, context)) tell();
  }

  void end_epoch(bool is_final) {
    Commits& commits = committer_.commits();
    Round round = blank_round(graph_, {.purpose = Round::Purpose::checkpoint,
                                       .now = system_time(),
                                       .epoch = ++manifest_.epoch,
                                       .is_final = is_final});
    commits.hand_amendments(graph_, round);
    for (const StepId id : assignment_.vertex().entered) steps_.enter(round, id, 0);
    for (const StepId id : sinks_) {
      steps_.write(round, id);
      const Turn& turn = round.turns[id];
      for (const Amendment& amendment : turn.amendments) commits.amend(amendment.epoch);
      if (!turn.prepared) continue;
      commits.prepared(graph_.steps()[id].name, round.epoch, *turn.prepared);
      for (const std::string& path : turn.prepared->to_sync) local_disk().sync(path);
    }
    tally_.add(round);
    post(graph_, tally_.sum(), manifest_.ledger);
    if (!assignment_.options.keep_going) failures_.observe(graph_, tally_.sum(), manifest_.ledger);
    tally_ = Tally(graph_);

    manifest_.ended = is_final;
    // State is in the checkpoints of other vertices.
    manifest_.journals.clear();
    manifest_.cold.clear();
    manifest_.outlasting.clear();
  }

  /// A copy in the state folder, by which commands know the job without Flink.
  void publish(const Manifest& manifest) {
    submission_.mark_state_as_moved();
    folder_.write({manifest});
  }

  void tell() {
    News news{.checkpointed = committer_.commits().checkpointed(),
              .committed = committer_.commits().committed(),
              .sinks_wait = !committer_.waiting_for().empty()};
    const Activity activity = senders_.least().activity;
    news.gauges.waiting_for = committer_.waiting_for();
    news.gauges.wants_checkpoint = (activity != Activity::running && !halt_is_taken_) ||
                                   committer_.commits().needs_checkpoint();
    for (const auto& [place, gauges] : gauges_) news.gauges += gauges;
    if (gauges_.empty()) news.gauges.watermark = kBeginningOfTime;
    news.phase = settled_   ? (manifest_.ended ? Phase::finished : Phase::stopped)
                 : is_open_ ? Phase::running
                            : Phase::starting;
    const std::pair urgent(news.phase, news.gauges.wants_checkpoint);
    const Timestamp now = system_time();
    if (urgent == told_ && std::chrono::abs(now - told_at_) < kStatusInterval) return;
    told_ = urgent;
    told_at_ = now;

    submission_.check_not_dismissed();
    news.ledger = manifest_.ledger;
    for (std::size_t id = 0; id < news.ledger.lines.size(); ++id) {
      Ledger::Line& line = news.ledger.lines[id];
      const Account& since = tally_.sum().turns[id].yield.account;
      line.account += since;
      if (line.is_source) news.ledger.read_this_run += since.in;
    }
    submission_.write_news(news);
    show_counters(news.ledger);
  }

  const Assignment& assignment_;
  const Graph& graph_;
  const Submission& submission_;
  FileLock lock_;
  StateFolder folder_;
  Steps steps_;
  std::vector<StepId> sinks_;
  Senders senders_;
  std::map<Place, Gauges> gauges_;
  /// By reader, its ShareRecord at the last barrier.
  std::vector<std::string> shares_;
  std::optional<Splicer> splicer_;
  /// Since the last epoch ended.
  Tally tally_;
  FailureWatch failures_;
  Manifest manifest_;
  std::map<std::int64_t, Taken> taken_;
  Committer committer_;

  bool is_open_ = false;
  bool has_prepared_ = false;
  bool has_checkpoint_ = false;
  /// Every sender has stopped or ended; a checkpoint holds that; and all is committed.
  bool halt_is_taken_ = false;
  bool halt_is_durable_ = false;
  bool settled_ = false;
  std::pair<Phase, bool> told_{};
  Timestamp told_at_;
};

}  // namespace

std::unique_ptr<Subtask> make_sink_subtask(const Assignment& assignment) {
  return std::make_unique<SinkSubtask>(assignment);
}

}  // namespace millrace::flink
