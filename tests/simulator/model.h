#pragma once

#include <map>
#include <set>
#include <string>

#include "tests/simulator/scenario.h"

namespace millrace::simulator {

/// What a job's tables come to, in a form that does not depend on when its triggers fired.
struct Outcome {
  /// The values of the events that reached the grouping.
  std::multiset<std::int64_t> events;
  /// For each "key start end", how many rows or values there are, and their checksum.
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> groups;
  /// Each as "kind value".
  std::multiset<std::string> dead_letters;

  bool operator==(const Outcome&) const = default;
};

/// Reads the tables. Throws if a window's panes are not each there once, or its last is missing.
Outcome observe(const Scenario& scenario, const Warehouse& warehouse);

/// Works the scenario out a row at a time, sharing no code with the engine. It takes from
/// `warehouse` only which events a finished trigger turned away, since that goes by the clock.
Outcome predict(const Scenario& scenario, const Warehouse& warehouse);

}  // namespace millrace::simulator
