#include "flink/tally.h"

#include <algorithm>

#include "engine/accounting.h"
#include "millrace/bytes.h"

namespace millrace::flink {
namespace {

void write_counts(const Counts& counts, ByteWriter& out) {
  out.varint(counts.size());
  for (const auto& [name, amount] : counts) {
    out.text(name);
    out.signed_varint(amount);
  }
}

Counts read_counts(ByteReader& in) {
  Counts counts;
  for (auto left = in.varint(); left > 0; --left) {
    std::int64_t& amount = counts[std::string(in.text())];
    amount = in.signed_varint();
  }
  return counts;
}

void for_each_number(auto& turn, const auto& visit) {
  auto& account = turn.yield.account;
  auto& [accepted, filtered, duplicate, held] = account.verdicts;
  for (auto* number : {&account.in, &accepted, &filtered, &duplicate, &held, &account.emitted}) {
    visit(*number);
  }
  std::ranges::for_each(account.dead, visit);
  std::ranges::for_each(turn.sent, visit);
  std::ranges::for_each(turn.received, visit);
}

}  // namespace

Round blank_round(const Graph& graph, Round round) {
  for (const Step& step : graph.steps()) {
    Turn& turn = round.turns.emplace_back();
    turn.yield.batches.resize(step.outputs.size());
    turn.yield.progress = {kEndOfTime};
    turn.received.resize(step.inputs.size());
  }
  return round;
}

Tally::Tally(const Graph& graph) : sum_(blank_round(graph, {})) { count_sent(sum_); }

void Tally::add(const Turn& turn, Turn& total) {
  constexpr std::size_t kMostReasons = 100;
  for_each_number(turn, [&](std::int64_t number) { empty_ &= number == 0; });
  empty_ &= turn.yield.account.counts.empty();
  total.yield.account += turn.yield.account;
  std::ranges::transform(total.sent, turn.sent, total.sent.begin(), std::plus{});
  std::ranges::transform(total.received, turn.received, total.received.begin(), std::plus{});
  Counts& reasons = total.yield.reasons;
  for (const auto& [reason, count] : turn.yield.reasons) {
    if (reasons.size() < kMostReasons || reasons.contains(reason)) reasons[reason] += count;
  }
}

void Tally::add(Round& round) {
  count_sent(round);
  for (std::size_t id = 0; id < round.turns.size(); ++id) add(round.turns[id], sum_.turns[id]);
}

void Tally::add(std::string_view encoded) {
  ByteReader in(encoded);
  for (Turn& total : sum_.turns) {
    Turn turn{.sent = total.sent, .received = total.received};
    for_each_number(turn, [&](std::int64_t& number) { number = in.signed_varint(); });
    turn.yield.account.counts = read_counts(in);
    turn.yield.reasons = read_counts(in);
    add(turn, total);
  }
}

std::string Tally::encode() const {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Turn& turn : sum_.turns) {
    for_each_number(turn, [&](std::int64_t number) { out.signed_varint(number); });
    write_counts(turn.yield.account.counts, out);
    write_counts(turn.yield.reasons, out);
  }
  return bytes;
}

}  // namespace millrace::flink
