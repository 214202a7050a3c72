#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/local_runner.h"
#include "letters/digest.h"
#include "letters/letter.h"

namespace millrace {

struct RetryRequest {
  LetterFilter filter;
  /// Only the letters in these lines, as they stand there: see parse_edits().
  std::optional<std::string> edits;
  /// Also those of earlier runs, whose records this run may have read again.
  bool earlier_runs = false;
};

struct RetryOutcome {
  std::int64_t retried = 0;
  /// Those of them that made no new letter.
  std::int64_t passed = 0;
  Digest new_letters;
  /// Letters that could not be retried, each with the obstacle as its reason.
  Digest untouched;
  /// Passed over, since they were not asked for.
  std::int64_t of_earlier_runs = 0;
  /// Lines of the edits whose letters are not in the store.
  std::int64_t gone = 0;
};

/// Feeds the letters to a job that is running on another thread, and returns once their rows are
/// committed and they are out of the store. One at a time for a job.
RetryOutcome retry_letters(LocalRunner& runner, const Graph& graph, const RetryRequest& request);

}  // namespace millrace
