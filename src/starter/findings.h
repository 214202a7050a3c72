#pragma once

#include "starter/roles.h"
#include "starter/spellings.h"

namespace millrace {

/// All that a first pipeline takes from a sample.
struct Findings {
  /// Throws PipelineError.
  Findings(const std::string& path, const ReadOptions& known)
      : sample(read_unknown_sample(path, known)) {
    allow_usual_jagged_rows(sample);
    doubts = settle_spellings(sample);
    declare_epoch_times(sample);
    event_time = guess_event_time(sample);
    id = guess_id(sample);
    if (!id) wrapped_list = guess_wrapped_list(sample);
  }

  Sample sample;
  Doubts doubts;
  std::optional<TimeGuess> event_time;
  std::optional<IdGuess> id;
  std::shared_ptr<arrow::Field> wrapped_list;
};

}  // namespace millrace
