#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/sink.h"
#include "tests/simulator/dice.h"

namespace millrace::simulator {

/// A table in a database that outlives the job's crashes.
struct Table {
  /// Rows as JSON, by their keys as JSON. Without a key, every row's is "{}".
  std::multimap<std::string, std::string> rows;
  Epoch committed = 0;
  /// It refuses some rows, and names only the first of them in each commit.
  bool picky = false;
};

/// A way to break the commit protocol, for showing that the simulator would notice.
enum class Sabotage : std::uint8_t {
  none,
  commit_before_checkpoint,
  commit_before_checkpoint_is_durable,
  checkpoint_before_rows_are_durable,
};

/// Whether a picky table refuses a row with this `value`.
inline bool is_refused(std::int64_t value) { return value % 50 == 0; }

/// Stages rows on the job's disk. Its commits fail now and then, before or after taking effect.
std::unique_ptr<Sink> make_table_sink(Table& table, std::vector<int> key, Dice& dice,
                                      Sabotage sabotage);

}  // namespace millrace::simulator
