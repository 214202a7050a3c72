#pragma once

#include "engine/ledger.h"
#include "engine/round.h"

namespace millrace {

/// A line for each step and an edge for each input, carrying on from `earlier` by name.
Ledger open_ledger(const Graph& graph, const Ledger& earlier);

/// Counts the rows that each step of a finished round emitted, and lets go of them.
void count_sent(Round& round);

/// Adds a finished round, and throws if any row of it is not accounted for.
void post(const Graph& graph, const Round& round, Ledger& ledger);

/// Stops a job in which nearly every record fails: its pipeline is wrong, not its records.
class FailureWatch {
 public:
  /// Throws JobError with the commonest reason. `ledger` has the round in it already.
  void observe(const Graph& graph, const Round& round, const Ledger& ledger);

 private:
  std::int64_t failed_ = 0;
  Counts reasons_;
};

}  // namespace millrace
