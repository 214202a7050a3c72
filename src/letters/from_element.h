#pragma once

#include "letters/returning.h"

namespace millrace {

/// Makes the rows of letters of `target` from their `element`, as they entered it the first time.
/// It serves where there are no bytes to go by, but cannot restore an event time or a window.
Rebuilt restore_elements(const Graph& graph, StepId target, Alike letters);

}  // namespace millrace
