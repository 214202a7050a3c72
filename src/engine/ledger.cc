#include "engine/ledger.h"

#include <numeric>

#include "graph/recording.h"

namespace millrace {
namespace {

void add(Counts& counts, const Counts& more) {
  for (const auto& [name, amount] : more) counts[name] += amount;
}

}  // namespace

std::int64_t Account::dead_letters() const { return std::reduce(dead.begin(), dead.end()); }

bool Account::balances() const {
  return in == verdicts.accepted + verdicts.filtered + verdicts.duplicate + dead_letters();
}

Account& Account::operator+=(const Account& other) {
  in += other.in;
  verdicts.accepted += other.verdicts.accepted;
  verdicts.filtered += other.verdicts.filtered;
  verdicts.duplicate += other.verdicts.duplicate;
  verdicts.held += other.verdicts.held;
  for (std::size_t kind = 0; kind < dead.size(); ++kind) dead[kind] += other.dead[kind];
  emitted += other.emitted;
  add(counts, other.counts);
  return *this;
}

std::int64_t Ledger::read() const {
  std::int64_t total = 0;
  for (const Line& line : lines) total += line.is_source ? line.account.in : 0;
  return total;
}

std::int64_t Ledger::duplicates() const {
  std::int64_t total = 0;
  for (const Line& line : lines) total += line.account.verdicts.duplicate;
  return total;
}

std::int64_t Ledger::archive_bytes() const {
  std::int64_t bytes = 0;
  for (const Line& line : lines) {
    const auto count = line.account.counts.find(kArchivedBytes);
    if (count != line.account.counts.end()) bytes += count->second;
  }
  return bytes;
}

Counts Ledger::dead_letters() const {
  Counts by_kind;
  for (const Line& line : lines) {
    for (std::size_t kind = 0; kind < kFailureNames.size(); ++kind) {
      by_kind[std::string(kFailureNames[kind])] += line.account.dead[kind];
    }
  }
  return by_kind;
}

}  // namespace millrace
