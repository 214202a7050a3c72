#pragma once

#include <memory>
#include <optional>

#include "graph/graph.h"
#include "graph/recording.h"
#include "io/archive/archive_folder.h"
#include "io/messages/transient_source.h"

namespace millrace {

/// Null unless the step is a source that needs an archive.
const TransientSource* transient_source_of(const Step& step);

/// Writes a file for each checkpoint that has messages. `source` must outlive it.
std::unique_ptr<Recorder> make_recorder(const TransientSource& source, ArchiveFolder folder,
                                        std::optional<Duration> retention);

}  // namespace millrace
