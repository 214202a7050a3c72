#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/encoding.h"
#include "graph/rewritable.h"

namespace millrace {

// What a replay asks of the files that `sink` has written. They spill to its staging folder, and
// `rows` is a condition as in Rewrite.

/// Compares those `rows` of some files with all of others. Nothing if they are plain text or lie in
/// a bucket.
std::optional<Difference> difference_of_files(const std::vector<std::string>& before,
                                              const std::string& rows,
                                              const std::vector<std::string>& after,
                                              const Encoding& encoding, const SinkContext& sink);

/// Writes local Parquet files again without those `rows`, each in one step by way of `scratch`.
/// Returns how many it removed.
std::int64_t remove_from_parquet(const std::vector<std::string>& files, const std::string& rows,
                                 const std::string& scratch, const SinkContext& sink);

}  // namespace millrace
