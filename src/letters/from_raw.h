#pragma once

#include <map>
#include <utility>

#include "letters/rehearsal.h"
#include "letters/returning.h"

namespace millrace {

/// Makes the rows of letters anew from their bytes, with the source and the steps as they are now.
class FromRaw {
 public:
  explicit FromRaw(const Graph& graph) : graph_(graph) {}

  /// The letters are of `target`, and have their bytes from `source`, which may be the same step.
  Rebuilt rebuild(StepId source, StepId target, Alike letters);

 private:
  const Graph& graph_;
  /// By source and target. Their operators can be slow to make.
  std::map<std::pair<StepId, StepId>, Rehearsal> rehearsals_;
};

}  // namespace millrace
