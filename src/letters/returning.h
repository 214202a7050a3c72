#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "engine/round.h"
#include "letters/edits.h"
#include "letters/letter.h"

namespace millrace {

/// A letter on its way back.
struct Returning {
  Letter letter;
  /// Only what differs from the letter.
  Edit edit;
};

/// Letters that have the same step and source, and hold and have edits to the same members.
using Alike = std::span<const Returning>;

/// Alike letters, made into rows.
struct Returned {
  /// Its `letters` and `in_ledger` are yet to be filled.
  Retry retry;
  /// For each letter, why it is not among them. Empty if it is.
  std::vector<std::string> obstacles;
};

/// Or else what stands in the way of them all.
using Rebuilt = std::expected<Returned, std::string>;

/// The letters as one chunk of their source.
Origin origin_of(Alike letters, bool with_edits = true);

/// Names a step among these that needs what rows without their event times lack.
std::optional<std::string> need_of_time(const Graph& graph, std::span<const StepId> steps);

}  // namespace millrace
