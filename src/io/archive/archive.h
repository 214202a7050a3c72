#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"
#include "io/archive/archive_options.h"

namespace millrace {

/// The folder that holds the archives of a job's sources.
std::string archive_root(const ArchiveOptions& options, const std::string& state_folder,
                         std::string_view job_name);

/// Gives each source that cannot be read again a step that archives it. Touches nothing.
void add_archives(Graph& graph, const std::string& root, std::optional<Duration> retention);

/// A source with no schema reads standard input as it is built, to infer one. This puts the start
/// of what was archived in its place. Call it before building a graph that is to be played back.
void stand_in_for_standard_input(const std::string& root);

}  // namespace millrace
