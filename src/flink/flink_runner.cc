#include "flink/flink_runner.h"

#include <array>

#include "base/text.h"
#include "engine/retries.h"
#include "engine/state_folder.h"
#include "flink/driver.h"
#include "flink/shipping.h"
#include "flink/topology.h"
#include "flink/whereabouts.h"
#include "flink/worker.h"
#include "host/clock.h"
#include "host/log.h"

namespace millrace::flink {
namespace {

constexpr Duration kGlance = std::chrono::milliseconds(20);

/// What the job starts from, unless Flink has a checkpoint of the same run.
Manifest origin_of(const Graph& graph, const JobOptions& options, const Inputs& inputs) {
  const StateFolder folder(local_disk(), options.state_folder);
  Manifest origin = starting_manifest(graph, options, inputs,
                                      options.fresh ? std::nullopt : folder.read_manifest());
  if (origin.epoch == 0) origin.began_at = system_time().time_since_epoch().count();
  for (const Committable& pending : origin.pending) {
    if (pending.step != kRetriedLetters && !origin.sinks.at(pending.step).rewrites) continue;
    throw PipelineError(
        "a replay or a retry was cut short. To finish it, run the job once without --runner "
        "flink, with --catch-up.");
  }
  return origin;
}

/// As flink/millrace/Plan.java reads them.
void say_vertices(Driver& driver, const Topology& topology) {
  driver.say(std::to_string(topology.size()));
  for (const Vertex& vertex : topology) {
    driver.say(vertex.name);
    driver.say(std::to_string(vertex.parallelism));
    driver.say(std::to_string(vertex.senders.size()));
    for (const int sender : vertex.senders) driver.say(std::to_string(sender));
  }
}

}  // namespace

FlinkRunner::FlinkRunner(const Graph& graph, JobOptions options, FlinkOptions flink)
    : graph_(graph),
      options_(std::move(options)),
      flink_(std::move(flink)),
      folder_(options_.state_folder) {
  refuse_pipes(graph_);
  lock_ = lock_folder(options_.state_folder);
}

JobStatus FlinkRunner::run() {
  const Inputs inputs = list_inputs(graph_);
  const Ticket ticket{options_.memory, hash_of(graph_, options_), hash_of(inputs),
                      origin_of(graph_, options_, inputs)};
  const Manifest& origin = ticket.origin;
  {
    const std::scoped_lock lock(mutex_);
    status_ = {.phase = is_finished(origin) ? Phase::already_finished : Phase::starting,
               .resumed = origin.epoch > 0,
               .ledger = origin.ledger,
               .checkpointed = origin.epoch,
               .committed = origin.epoch};
  }
  if (!is_finished(origin)) {
    const std::array arguments{
        flink_.master, std::to_string(flink_.parallelism),
        flink_.master.empty() ? "" : unshared_path(graph_, options_.state_folder)};
    Driver driver(folder_.path(), arguments);
    while (driver.listen(kGlance) == Driver::State::starting) {
    }
    attend(driver, submit(driver, ticket));
  }
  JobStatus last = status();
  if (last.phase != Phase::stopped) local_disk().remove(folder_.path());
  return last;
}

Submission FlinkRunner::submit(Driver& driver, const Ticket& ticket) {
  // A job outlives a command that is killed, and must have let go before its checkpoint is chosen.
  folder_.dismiss_jobs();
  folder_.wait_for_sinks([said = false] mutable {
    if (!std::exchange(said, true)) notice("Waiting for the job's earlier submission to end.");
  });
  const std::optional<std::string> resume_point = folder_.resume_point(ticket.origin.run_id);
  Submission submission = folder_.submission(ticket.origin.run_id, 1);
  submission.create(ticket, resume_point);

  const bool is_local = flink_.master.empty();
  const std::string program = is_local ? program_path() : ship_program(folder_.path());
  driver.say(flink_.name);
  driver.say(worker_script(submission, program, is_local ? "" : folder_of(program)));
  driver.say("file://" + submission.checkpoints_path());
  driver.say("file://" + submission.savepoints_path());
  driver.say(resume_point ? "file://" + *resume_point : "");
  driver.say(std::to_string(options_.checkpoint_interval / std::chrono::milliseconds(1)));
  say_vertices(driver, topology_of(graph_, flink_.parallelism));
  const std::scoped_lock lock(mutex_);
  status_.resumed |= resume_point.has_value();
  return submission;
}

void FlinkRunner::attend(Driver& driver, const Submission& submission) {
  Orders given;
  bool is_ending = false;
  while (driver.listen(kGlance) != Driver::State::done) {
    if (is_ending) continue;
    std::unique_lock lock(mutex_);
    const Orders orders = orders_;
    lock.unlock();
    if (orders != given) submission.write_orders(given = orders);
    std::optional<News> news = submission.news();
    if (!news) {
      // It may be waiting for slots that never come, and has committed nothing.
      is_ending = orders.stop;
      news = {.gauges = {.watermark = kBeginningOfTime}, .ledger = status().ledger};
    }
    const bool has_settled = news->phase == Phase::finished || news->phase == Phase::stopped;
    is_ending |= has_settled || (orders.stop && news->sinks_wait);
    if (is_ending) {
      driver.say(has_settled ? "stop" : "cancel");
      if (!has_settled) news->phase = Phase::stopped;
      if (!news->sinks_wait) news->gauges.waiting_for.clear();
    } else if (news->gauges.wants_checkpoint) {
      driver.say("checkpoint");
    }
    take_news(*news);
  }
}

void FlinkRunner::take_news(const News& news) {
  const std::scoped_lock lock(mutex_);
  JobStatus status = news.status();
  if (!status.waiting_for.empty() && status.waiting_for != status_.waiting_for) {
    notice(message("Waiting: {}", status.waiting_for));
  }
  if (status.phase == Phase::running && orders_.drain) status.phase = Phase::draining;
  if (news.phase == Phase::running && orders_.stop) status.phase = Phase::stopping;
  status.resumed = status_.resumed;
  status_ = std::move(status);
}

void FlinkRunner::stop() {
  const std::scoped_lock lock(mutex_);
  orders_.stop = true;
}

void FlinkRunner::drain() {
  const std::scoped_lock lock(mutex_);
  orders_.drain = true;
}

JobStatus FlinkRunner::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void FlinkRunner::inspect(std::string_view /*step*/, const StateVisitor& /*visit*/) {
  refuse_inspection();
}

}  // namespace millrace::flink
