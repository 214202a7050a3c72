#include "engine/accounting.h"

#include <algorithm>

#include "base/invariant.h"
#include "base/text.h"
#include "base/units.h"
#include "graph/step_facts.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::int64_t kRecordsToJudge = 1000;
constexpr std::size_t kMostReasons = 1000;

bool nearly_all(std::int64_t failed, std::int64_t read) {
  return read >= kRecordsToJudge && failed * 100 >= read * 98;
}

std::int64_t failures_of(const Account& account) {
  return account.dead_letters() - account.dead[std::to_underlying(Failure::late)];
}

}  // namespace

Ledger open_ledger(const Graph& graph, const Ledger& earlier) {
  Ledger ledger;
  for (const Step& step : graph.steps()) {
    const auto line = std::ranges::find(earlier.lines, step.name, &Ledger::Line::step);
    ledger.lines.push_back({step.name, step.type, is_source(step),
                            line == earlier.lines.end() ? Account{} : line->account});
    for (const Stream input : step.inputs) {
      const Ledger::Edge edge{stream_name(graph, input), step.name};
      const auto same = std::ranges::find_if(earlier.edges, [&](const Ledger::Edge& other) {
        return other.from == edge.from && other.to == edge.to;
      });
      ledger.edges.push_back(same == earlier.edges.end() ? edge : *same);
    }
  }
  return ledger;
}

void count_sent(Round& round) {
  for (Turn& turn : round.turns) {
    for (const std::vector<Batch>& batches : std::exchange(turn.yield.batches, {})) {
      turn.sent.push_back(0);
      for (const Batch& batch : batches) turn.sent.back() += batch.size();
    }
  }
}

void post(const Graph& graph, const Round& round, Ledger& ledger) {
  auto edge = ledger.edges.begin();
  for (std::size_t id = 0; id < round.turns.size(); ++id) {
    const Turn& turn = round.turns[id];
    Ledger::Line& line = ledger.lines[id];
    if (!turn.yield.account.balances()) {
      invariant(false, message("`{}` accounts for every row", line.step).c_str());
    }
    line.account += turn.yield.account;
    if (line.is_source) ledger.read_this_run += turn.yield.account.in;
    const std::vector<Stream>& inputs = graph.steps()[id].inputs;
    for (std::size_t input = 0; input < inputs.size(); ++input, ++edge) {
      edge->sent += round.turns[inputs[input].step].sent[inputs[input].port];
      edge->received += turn.received[input];
      invariant(edge->sent == edge->received, "every row that is sent is received");
    }
  }
}

void FailureWatch::observe(const Graph& graph, const Round& round, const Ledger& ledger) {
  std::int64_t failed_ever = 0;
  // A step whose errors the pipeline handles itself is expected to have them.
  for (const Stream letters : graph.steps().back().inputs) {
    const Yield& yield = round.turns[letters.step].yield;
    failed_ += failures_of(yield.account);
    failed_ever += failures_of(ledger.lines[letters.step].account);
    for (const auto& [reason, count] : yield.reasons) {
      if (reasons_.size() == kMostReasons) break;
      reasons_[message("`{}`: {}", graph.steps()[letters.step].name, reason)] += count;
    }
  }
  // Both, so that neither a bad patch in a long job nor a mended pipeline's past stops it.
  if (!nearly_all(failed_, ledger.read_this_run) || !nearly_all(failed_ever, ledger.read())) return;
  throw JobError(message(
      "stopped early, because {} of the first {} records failed. The commonest reason, at {}\n"
      "Mend the pipeline, or pass --keep-going to make dead letters of them all.",
      format_count(failed_), format_count(ledger.read_this_run),
      std::ranges::max_element(reasons_, {}, &Counts::value_type::second)->first));
}

}  // namespace millrace
