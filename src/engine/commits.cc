#include "engine/commits.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/units.h"
#include "engine/vitals.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::int64_t kMostPendingBytes = kGiB;
constexpr std::size_t kMostPendingEpochs = 1000;

}  // namespace

void Commits::Attempt::run() {
  const Stopwatch stopwatch(took);
  try {
    counts = destination->commit(epochs);
  } catch (const Unavailable& error) {
    unavailable = error.what();
  } catch (NeedsAmending& needed) {
    amendments = std::move(needed.amendments);
    epochs.resize(needed.committed);
  }
}

void Commits::start(const Manifest& manifest) {
  durable_ = manifest.epoch;
  for (const Committable& epoch : manifest.pending) pending_.push_back({epoch});
}

void Commits::attach(const std::string& step, Destination& destination) {
  destinations_.emplace_back(step, &destination);
}

void Commits::prepared(const std::string& step, Epoch epoch, const Prepared& prepared) {
  pending_.push_back({{step, epoch, prepared.token}, prepared.bytes});
}

std::vector<Destination*> Commits::destinations() const {
  std::vector<Destination*> distinct;
  for (const auto& [step, destination] : destinations_) {
    if (!std::ranges::contains(distinct, destination)) distinct.push_back(destination);
  }
  return distinct;
}

std::vector<Commits::Attempt> Commits::attempts() const {
  std::vector<Attempt> attempts;
  for (Destination* destination : destinations()) {
    Attempt attempt{destination};
    for (const auto& [epoch, bytes] : pending_) {
      const bool its_own = commits_to(epoch.step, destination);
      if (its_own && epoch.epoch <= durable_) attempt.epochs.push_back(epoch);
    }
    if (!attempt.epochs.empty()) attempts.push_back(std::move(attempt));
  }
  return attempts;
}

void Commits::record(const Attempt& attempt) {
  if (!attempt.unavailable.empty()) return;
  if (!attempt.amendments.empty()) {
    amendments_.append_range(attempt.amendments);
    amended_in_ = std::numeric_limits<Epoch>::max();
  }
  for (const Committable& epoch : attempt.epochs) committed_[epoch.step] = epoch.epoch;
  std::erase_if(pending_, [&](const Pending& pending) {
    const auto done = committed_.find(pending.epoch.step);
    return done != committed_.end() && pending.epoch.epoch <= done->second;
  });
}

std::string Commits::record(const std::vector<Attempt>& attempts, Ledger& ledger) {
  std::string unavailable;
  for (const Attempt& attempt : attempts) {
    record(attempt);
    if (unavailable.empty()) unavailable = attempt.unavailable;
    for (const CommitCount& count : attempt.counts) {
      const auto line = std::ranges::find(ledger.lines, count.step, &Ledger::Line::step);
      line->account.counts[count.name] += count.amount;
    }
  }
  return unavailable;
}

void Commits::hand_amendments(const Graph& graph, Round& checkpoint) {
  if (needs_checkpoint()) amended_in_ = checkpoint.epoch;
  for (Amendment& amendment : std::exchange(amendments_, {})) {
    const auto sink = std::ranges::find(graph.steps(), amendment.epoch.step, &Step::name);
    checkpoint.turns[sink - graph.steps().begin()].amendments.push_back(std::move(amendment));
  }
}

void Commits::amend(const Committable& epoch) {
  for (Pending& pending : pending_) {
    const bool same = pending.epoch.step == epoch.step && pending.epoch.epoch == epoch.epoch;
    if (same) pending.epoch = epoch;
  }
}

bool Commits::full() const {
  std::int64_t bytes = 0;
  for (const Pending& pending : pending_) bytes += pending.bytes;
  return bytes > kMostPendingBytes || pending_.size() > kMostPendingEpochs;
}

std::int64_t Commits::pending_bytes(const std::string& step) const {
  std::int64_t bytes = 0;
  for (const Pending& pending : pending_) bytes += pending.epoch.step == step ? pending.bytes : 0;
  return bytes;
}

void Commits::record_in(Manifest& manifest) const {
  manifest.pending.clear();
  for (const Pending& pending : pending_) manifest.pending.push_back(pending.epoch);
  for (const auto& [step, epoch] : committed_) {
    manifest.sinks[step] = {.target = manifest.sinks[step].target, .committed = epoch};
  }
}

}  // namespace millrace
