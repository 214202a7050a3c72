#pragma once

#include <string>

#include "engine/round.h"

namespace millrace::flink {

/// A round in which no step has any rows, or holds the watermark back. A worker fills in the turns
/// that are its own.
Round blank_round(const Graph& graph, Round round);

/// The counts of many rounds, added up by step. A step may take rows in on one worker and judge
/// them on another, so it balances only as the sum of all workers' at a checkpoint.
class Tally {
 public:
  explicit Tally(const Graph& graph);

  /// Takes a finished round.
  void add(Round& round);
  void add(std::string_view encoded);
  bool empty() const { return empty_; }
  const Round& sum() const { return sum_; }
  std::string encode() const;

 private:
  void add(const Turn& turn, Turn& total);

  Round sum_;
  bool empty_ = true;
};

}  // namespace millrace::flink
