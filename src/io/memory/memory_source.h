#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "graph/source.h"

namespace millrace {

/// Rows that need no parsing. `event_times` may be empty.
Chunk chunk_of(ColumnsPtr rows, std::vector<Timestamp> event_times, std::string source);

/// Beam's Create: a bounded source of the rows given.
std::unique_ptr<Source> make_create_source(ColumnsPtr rows);

/// What a test stream does, in order. Each step takes full effect before the next begins, and after
/// the last the source is finished.
struct Script {
  struct AddRows {
    ColumnsPtr rows;
    /// One for each row. Empty only if the pipeline takes event times from a field.
    std::vector<Timestamp> event_times;
  };
  struct AdvanceWatermark {
    Timestamp to;
  };
  struct AdvanceProcessingTime {
    Duration by;
  };
  using Step = std::variant<AddRows, AdvanceWatermark, AdvanceProcessingTime>;

  SchemaPtr schema;
  std::vector<Step> steps;
  /// Moves the clock that the runner was given.
  std::function<void(Duration by)> advance_clock;
  /// Whether AddRows carries event times.
  bool has_event_times = true;
};

/// An unbounded source that plays a script, for run_serially(). Throws PipelineError if the
/// watermark or the clock would go back.
std::unique_ptr<Source> make_scripted_source(Script script);

}  // namespace millrace
