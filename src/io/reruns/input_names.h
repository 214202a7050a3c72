#pragma once

#include <string>
#include <string_view>

#include "graph/sink.h"

namespace millrace {

/// One spelling for `a.csv`, `./a.csv` and the same from the root.
std::string normal_path(const std::string& path);

/// Without the `.gz` or `.zst` at its end.
std::string_view unpacked_name(std::string_view path);

/// One spelling for a file, packed or not.
std::string lasting_name(std::string_view path);

/// Whether a source with this `path`, which is a file, a folder or a glob, would read the file.
/// Neither need exist.
bool path_covers(const std::string& path, const std::string& file);

/// An Input with this fingerprint stands for whatever files come to the path that is its name.
inline constexpr auto kWatchedPath = "watched";

/// Whether a source upstream of the sink watches a path.
bool watches_files(const SinkContext& run);

}  // namespace millrace
