#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/recording.h"
#include "io/archive/archive_folder.h"

namespace millrace {

/// What a Playback gives.
struct Tape {
  /// Where a live job stands.
  struct Handover {
    /// What has passed since the last message.
    Arrival since;
    /// The live source's snapshot.
    std::string position;
  };

  std::vector<ArchiveFile> files;
  /// With one, it is a stream that is caught up after its last message. Without, it ends there.
  std::optional<Handover> handover;
};

/// `live` is a TransientSource, which decodes the messages and is never opened.
std::unique_ptr<Playback> make_playback(std::unique_ptr<Source> live, Tape tape);

/// When the first message of a file arrived.
Timestamp first_arrival_in(const ArchiveFile& file);

}  // namespace millrace
