#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/transform.h"

namespace millrace {

/// Keeps the first row of each key, whatever its window. A row with a NULL in its key is invalid.
///
/// With `within`, a key is forgotten that long after the row that passed. Each row is dated by its
/// event time or, if that is later, by its own watermark, so verdicts depend on the data alone.
Transform plan_deduplicate(const Shape& input, const std::vector<std::string>& key,
                           std::optional<Duration> within = std::nullopt);

}  // namespace millrace
