#pragma once

#include <vector>

#include "data/batch.h"
#include "data/dead_letters.h"
#include "graph/source.h"

namespace millrace {

/// Reads the event time of each row from a field.
class EventTimeReader {
 public:
  /// Throws PipelineError unless the field is a timestamp, a date, or a number with a unit.
  EventTimeReader(const arrow::Schema& schema, EventTime event_time);

  /// One time for each row of `columns`. A row whose time is missing or outside the years 1 to
  /// 9999 is added to `rejections`, in order, and gets kBeginningOfTime.
  std::vector<Timestamp> read(const arrow::RecordBatch& columns,
                              std::vector<Rejection>& rejections) const;

 private:
  EventTime event_time_;
  std::vector<int> path_;
};

}  // namespace millrace
