#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/operator.h"

namespace millrace {

using Counts = std::map<std::string, std::int64_t>;

/// One step's line of the ledger, since the job began.
struct Account {
  /// Records for a source, rows for any other step.
  std::int64_t in = 0;
  Verdicts verdicts;
  /// By Failure.
  std::array<std::int64_t, kFailureNames.size()> dead{};
  /// Rows that left by any output but that of its dead letters.
  std::int64_t emitted = 0;
  /// What the step counted by name: unknown fields, replaced rows, the user's counters.
  Counts counts;

  std::int64_t dead_letters() const;
  bool balances() const;
  Account& operator+=(const Account& other);
};

struct Ledger {
  struct Line {
    std::string step;
    std::string type;
    bool is_source = false;
    Account account;
  };
  struct Edge {
    std::string from;
    std::string to;
    std::int64_t sent = 0;
    std::int64_t received = 0;
  };

  /// In the order of the graph. The last is the sink of the dead letters.
  std::vector<Line> lines;
  std::vector<Edge> edges;
  std::int64_t read_this_run = 0;

  std::int64_t read() const;
  std::int64_t duplicates() const;
  Counts dead_letters() const;
  /// Of all its sources.
  std::int64_t archive_bytes() const;
};

}  // namespace millrace
