#include "engine/retries.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/text.h"
#include "graph/step_facts.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

/// The counts of the letters taken back: from their sink, and of one kind from their step.
constexpr auto kTakenFromSink = "letters retried";
std::string taken_back(std::size_t kind) {
  return message("{} letters retried", kFailureNames[kind]);
}

}  // namespace

void Retries::retired(const Round& round, Ledger& ledger) {
  const Retry& retry = *round.retry;
  for (const LetterId id : retry.letters) ByteWriter(token_).fixed(id);

  Ledger::Line& line = ledger.lines[retry.step];
  if (line.is_source) ledger.read_this_run -= round.turns[retry.step].yield.account.in;

  // The letters' sink is the last step, so its edges are the last too.
  const std::vector<Stream>& inputs = graph_.steps().back().inputs;
  const auto input = std::ranges::find(inputs, retry.step, &Stream::step);
  for (std::size_t kind = 0; kind < retry.in_ledger.size(); ++kind) {
    const std::int64_t letters = std::min(retry.in_ledger[kind], line.account.dead[kind]);
    if (letters == 0) continue;
    line.account.counts[taken_back(kind)] += letters;
    ledger.lines.back().account.counts[kTakenFromSink] += letters;
    line.account.in -= letters;
    line.account.dead[kind] -= letters;
    ledger.lines.back().account += {.in = -letters, .verdicts = {.accepted = -letters}};
    if (input == inputs.end()) continue;
    Ledger::Edge& edge = *(ledger.edges.end() - (inputs.end() - input));
    edge.sent -= letters;
    edge.received -= letters;
  }
}

std::optional<Prepared> Retries::prepare() {
  if (token_.empty()) return std::nullopt;
  return Prepared{.token = std::exchange(token_, {})};
}

std::vector<CommitCount> Retries::commit(std::span<const Committable> epochs) {
  std::vector<LetterId> ids;
  for (const Committable& epoch : epochs) {
    for (ByteReader in(epoch.token); !in.done();) ids.push_back(in.fixed<LetterId>());
  }
  std::ranges::sort(ids);
  letter_store_of(graph_)->remove_letters(ids);
  return {};
}

Account as_it_happened(Account account) {
  const auto count = [&](const std::string& name) {
    const auto found = account.counts.find(name);
    return found == account.counts.end() ? 0 : found->second;
  };
  account.in += count(kTakenFromSink);
  for (std::size_t kind = 0; kind < account.dead.size(); ++kind) {
    account.dead[kind] += count(taken_back(kind));
  }
  return account;
}

bool remembers_for_good(const Step& step) {
  return is_deduplicate(step) && std::get<Transform>(step.work).state_layout.ends_with("for good");
}

std::vector<std::string> steps_to_outlast(const Graph& graph, const Ledger& ledger) {
  std::vector<std::string> names;
  const auto has_letters = [&](StepId id) {
    return ledger.lines[id].account.dead_letters() > 0 &&
           std::ranges::contains(graph.steps().back().inputs, id, &Stream::step);
  };
  for (StepId id = 0; letter_store_of(graph) != nullptr && id < std::ssize(graph.steps()); ++id) {
    const Step& step = graph.steps()[id];
    if (remembers_for_good(step) && std::ranges::any_of(graph.ancestors(id), has_letters)) {
      names.push_back(step.name);
    }
  }
  return names;
}

Batch arriving_now(Batch rows, const Shape& shape, Timestamp watermark) {
  if (!rows.event_times || watermark == kBeginningOfTime) return rows;
  const bool dated_by_arrival = !shape.bounded && !shape.can_be_late;
  if (dated_by_arrival && watermark != kEndOfTime) {
    std::vector<Timestamp> times = *rows.event_times;
    for (Timestamp& time : times) time = std::max(time, watermark);
    rows.event_times = share(std::move(times));
  } else {
    rows.watermarks = share(std::vector(rows.columns->num_rows(), watermark));
  }
  return rows;
}

void reject_after_end(const Batch& rows, Output& out) {
  std::vector<Rejection> rejections;
  for (const RowId row : rows.rows()) {
    rejections.push_back({row, Failure::late,
                          "it was retried after its input had ended, when the step had closed its "
                          "windows and let go of its state. To take it, use `millrace replay`"});
  }
  out.reject(rows, std::move(rejections));
}

}  // namespace millrace
