#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/encoding.h"
#include "graph/rewritable.h"

namespace millrace {

/// Compares the rows of two sets of files that `sink` has written. Nothing if they are plain text
/// or lie in a bucket. It spills to the sink's staging folder.
std::optional<Difference> difference_of_files(const std::vector<std::string>& before,
                                              const std::vector<std::string>& after,
                                              const Encoding& encoding, const SinkContext& sink);

}  // namespace millrace
