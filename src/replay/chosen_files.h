#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/manifest.h"
#include "graph/recording.h"
#include "io/archive/archive_folder.h"

namespace millrace {

/// Which runs of a job to replay, if its archive has several.
enum class Runs : std::uint8_t { unsaid, last, all };

/// The files of one source's archive that a replay reads.
struct ChosenFiles {
  std::vector<ArchiveFile> files;
  /// Where they end.
  Recording recording;
  /// If the archive lacks its beginning: what had arrived by this time is gone.
  std::optional<Timestamp> gone_until;
};

/// `stored` is what the checkpoint says of the source, and may be null. Throws PipelineError if
/// messages are missing from the middle or the end.
ChosenFiles choose_files(const ArchiveFolder& folder, const Manifest::SourceRecord* stored,
                         Runs runs);

}  // namespace millrace
