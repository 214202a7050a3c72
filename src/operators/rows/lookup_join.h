#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/transform.h"
#include "operators/rows/lookup_table.h"

namespace millrace {

struct LookupJoin {
  /// A field of the stream's rows, and the table's column that goes with it.
  struct Pair {
    std::string field;
    std::string column;
  };
  enum class Unmatched : std::uint8_t { keep, drop, dead_letter };

  LookupSource table;
  /// NULL matches nothing.
  std::vector<Pair> key;
  /// What to add to each row. If empty, every column but the key's, under its own name.
  std::vector<Pair> fields;
  /// A row that is kept has NULL in the added fields.
  Unmatched unmatched = Unmatched::keep;
  /// A row that matches several of the table's goes on once for each, rather than being a dead
  /// letter.
  bool many = false;
};

/// Adds to each row the columns of the table's row that has its key.
Transform plan_lookup_join(const Shape& input, LookupJoin options);

}  // namespace millrace
