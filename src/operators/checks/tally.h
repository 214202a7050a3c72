#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Some counts over all of a step's rows, which decide whether the job may go on.
struct Tally {
  using Totals = std::vector<std::int64_t>;

  std::size_t size = 0;
  /// Adds a batch's rows to the counts. All threads call it at once.
  std::function<void(int input, const Batch&, Totals&)> count;
  /// Called as the counts grow, and once the input has ended. Throws JobError to fail the job.
  std::function<void(const Totals&, bool ended)> judge;
  /// What is counted: see Transform::state_layout.
  std::string layout;
};

/// A step with no output. The counts are its state, so they are exact across restarts.
Transform plan_tally(const Tally& tally);

}  // namespace millrace
