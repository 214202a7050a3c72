#pragma once

#include <optional>
#include <string>

#include "engine/round.h"
#include "millrace/bytes.h"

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

/// What a worker adds to the job's status.
struct Gauges {
  /// The least of its sources'.
  Timestamp watermark = kEndOfTime;
  std::optional<std::int64_t> bytes_left;
  std::int64_t state_in_memory = 0;
  std::int64_t state_on_disk = 0;
  std::string waiting_for;
  bool wants_checkpoint = false;

  void write(ByteWriter& out) const;
  static Gauges read(ByteReader& in);
  Gauges& operator+=(const Gauges& other);
  friend bool operator==(const Gauges&, const Gauges&) = default;
};

}  // namespace millrace::flink
