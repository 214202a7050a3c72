// Reads one share of every source, under the same Intake and Pacer as a local job.

#include <algorithm>
#include <thread>

#include "engine/intake.h"
#include "engine/pacer.h"
#include "flink/relay.h"
#include "flink/share_record.h"
#include "graph/placement.h"
#include "graph/step_facts.h"
#include "host/clock.h"

namespace millrace::flink {
namespace {

using Purpose = Round::Purpose;
using Standing = Watermarks::Standing;

constexpr Duration kLongestNap = std::chrono::milliseconds(20);

/// Without the archives' recordings, which the sinks' worker keeps.
Manifest readers_origin(const Assignment& assignment, const std::vector<std::string>& snapshots) {
  Manifest origin = assignment.ticket.origin;
  if (!snapshots.empty()) {
    const ShareRecord whole = unite_shares(assignment.graph, snapshots);
    origin.ended = whole.ended;
    origin.sources = whole.sources;
  }
  for (auto& [name, source] : origin.sources) source.recording.clear();
  return origin;
}

JobOptions without_checkpoints(JobOptions options) {
  options.checkpoint_interval = std::chrono::years(1000);
  return options;
}

class SourceSubtask final : public Subtask {
 public:
  explicit SourceSubtask(const Assignment& assignment)
      : assignment_(assignment),
        graph_(assignment.graph),
        options_(without_checkpoints(assignment.options)),
        share_{assignment.place.index, assignment.vertex().parallelism},
        intake_(graph_, /*replay=*/nullptr),
        pacer_(options_, kLongestNap),
        relay_(assignment) {}

  void start(const std::vector<std::string>& snapshots) override {
    const Manifest origin = readers_origin(assignment_, snapshots);
    if (!origin.ended) std::ignore = assignment_.inputs();
    for (StepId id = 0; id < std::ssize(graph_.steps()); ++id) {
      auto* source = source_as<Source>(graph_.steps()[id]);
      if (source == nullptr) continue;
      auto* divisible = dynamic_cast<Divisible*>(source);
      if (origin.ended || (divisible == nullptr && share_.index > 0)) {
        intake_.leave_out(id);
        continue;
      }
      read_here_.push_back(id);
      if (divisible == nullptr) continue;
      divisible->keep_to(share_);
      if (!source->bounded()) shared_streams_.push_back(id);
    }
    intake_.restore_watermarks(origin);
    intake_.open(origin, assignment_.budget().chunk_bytes);
    pacer_.start(1, origin.ended, system_time());

    Round first = take_in({.purpose = Purpose::tick, .now = system_time()});
    relay_.pass_on(first);
    if (origin.ended) relay_.set(Activity::ended);
    relay_.flush();
  }

  void tick() override {
    const Timestamp now = system_time();
    if (std::chrono::abs(now - noted_at_) >=
        std::chrono::milliseconds(std::max(100, 4 * share_.count))) {
      noted_at_ = now;
      follow_orders();
      post_note();
      if (auto arrivals = intake_.take_arrivals(); !arrivals.empty()) {
        relay_.tell_sinks({.arrivals = std::move(arrivals)});
      }
    }
    // Keyed steps keep rows until every share has told them its watermark, so none runs ahead.
    std::optional<Round> round = pacer_.next(now, /*idle=*/true, /*may_read=*/all_started_);
    if (!round) {
      const Duration nap = pacer_.done() ? kLongestNap : pacer_.wake_time() - now;
      std::this_thread::sleep_for(std::clamp(nap, Duration{0}, kLongestNap));
    } else if (round->purpose == Purpose::checkpoint) {
      // Flink takes the checkpoints. This one is only a source's wish, or the sign to halt.
      pacer_.checkpoint_written();
      gauges_.wants_checkpoint = !pacer_.done();
    } else {
      run(*std::move(round));
    }
    relay_.set(gauges_);
    if (pacer_.done()) relay_.set(has_ended() ? Activity::ended : Activity::stopped);
    relay_.flush_if_due();
  }

  void hear(std::string_view notes) override {
    std::vector<Standing> others(shared_streams_.size());
    int heard = 0;
    bool all_caught_up = true;
    for (ByteReader in(notes); !in.done(); ++heard) {
      const bool is_own = in.fixed<int>() == share_.index;
      all_caught_up &= in.fixed<bool>();
      for (Standing& all : others) {
        const auto one = in.fixed<Standing>();
        if (!is_own) all = {std::min(all.least, one.least), std::max(all.furthest, one.furthest)};
      }
    }
    all_started_ = heard == share_.count;
    all_caught_up_ = all_started_ && all_caught_up;
    for (std::size_t i = 0; i < others.size(); ++i) {
      intake_.watermarks(shared_streams_[i]).hear(others[i]);
    }
  }

  void flush() override {
    const Round round = take_in({.purpose = Purpose::checkpoint, .now = system_time()});
    at_barrier_ = {share_.index, has_ended()};
    for (const StepId id : read_here_) {
      const Turn& turn = round.turns[id];
      at_barrier_.sources[graph_.steps()[id].name] = {turn.position, turn.watermarks};
    }
    relay_.tell_sinks({.arrivals = intake_.take_arrivals(), .share = at_barrier_.bytes()});
    gauges_.wants_checkpoint = false;
    relay_.set(gauges_);
    relay_.flush();
  }

  std::string snapshot(std::int64_t checkpoint) override {
    for (const StepId id : read_here_) {
      unacknowledged_[checkpoint][id] = at_barrier_.sources[graph_.steps()[id].name].position;
    }
    return at_barrier_.bytes();
  }

  void complete(std::int64_t checkpoint) override {
    const auto positions = take_up_to(unacknowledged_, checkpoint);
    if (!positions) return;
    // Whoever has taken the job over may resume from the checkpoint before this.
    assignment_.submission.check_not_dismissed();
    for (const auto& [id, position] : *positions) intake_.acknowledge(id, position);
  }

 private:
  bool has_ended() const { return pacer_.phase() == Phase::finished; }

  Round take_in(Round purpose) {
    Round round = blank_round(graph_, std::move(purpose));
    for (StepId id = 0; Turn& turn : round.turns) {
      turn.backlog.finished = !std::ranges::contains(read_here_, id++);
    }
    for (const Stage& stage : intake_.stages()) stage.run(round, 0, 0);
    return round;
  }

  void run(Round purpose) {
    Round round = take_in(std::move(purpose));
    pacer_.polled(graph_, round);
    if (round.purpose == Purpose::read) note_backlog(round);
    // How far catching up takes the watermark depends on the other shares, so it waits for them.
    caught_up_ |= round.purpose == Purpose::catch_up;
    if (round.purpose == Purpose::catch_up && !all_caught_up_) {
      std::this_thread::sleep_for(kLongestNap);
    } else {
      pacer_.retired(round);
    }
    relay_.pass_on(round);
  }

  void note_backlog(const Round& round) {
    has_polled_ = true;
    gauges_ = {.wants_checkpoint = gauges_.wants_checkpoint};
    for (const StepId id : read_here_) {
      const Turn& turn = round.turns[id];
      gauges_ += {.watermark = turn.yield.progress.watermark,
                  .bytes_left = turn.backlog.bytes_left,
                  .waiting_for = turn.backlog.waiting_for};
    }
  }

  void follow_orders() {
    const Orders orders = assignment_.submission.orders();
    if (orders.drain) pacer_.drain();
    if (orders.stop) pacer_.stop();
  }

  void post_note() {
    std::string note;
    ByteWriter out(note);
    out.fixed(share_.index);
    out.fixed(caught_up_ || pacer_.done());
    for (const StepId id : shared_streams_) {
      out.fixed(has_polled_ ? intake_.watermarks(id).standing() : Standing{kBeginningOfTime});
    }
    reply(Reply::note, 0, note);
  }

  const Assignment& assignment_;
  const Graph& graph_;
  JobOptions options_;
  Share share_;
  Intake intake_;
  Pacer pacer_;
  Relay relay_;
  Gauges gauges_{.watermark = kBeginningOfTime};

  std::vector<StepId> read_here_;
  /// Whether a partition of these is idle, and what that means, depends on the other shares.
  std::vector<StepId> shared_streams_;
  ShareRecord at_barrier_;
  std::map<std::int64_t, std::map<StepId, std::string>> unacknowledged_;
  Timestamp noted_at_;
  bool has_polled_ = false;
  bool caught_up_ = false;
  bool all_started_ = false;
  bool all_caught_up_ = false;
};

}  // namespace

std::unique_ptr<Subtask> make_source_subtask(const Assignment& assignment) {
  return std::make_unique<SourceSubtask>(assignment);
}

}  // namespace millrace::flink
