#pragma once

#include <memory>
#include <optional>

#include "graph/graph.h"
#include "graph/recording.h"
#include "io/archive/archive_folder.h"
#include "io/messages/transient_source.h"

namespace millrace {

/// Writes a file for each checkpoint that has messages. `source` must outlive it.
std::unique_ptr<Recorder> make_recorder(const TransientSource& source, ArchiveFolder folder,
                                        std::optional<Duration> retention);

}  // namespace millrace
