#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "millrace/bytes.h"
#include "millrace/time.h"

namespace millrace::flink {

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
