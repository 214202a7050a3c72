#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/recording.h"
#include "io/archive/archive_folder.h"
#include "io/messages/messages.h"

namespace millrace {

/// What a Playback gives.
struct Tape {
  std::vector<ArchiveFile> files;
  /// The live source's snapshot, which the playback gives as its own.
  std::string position;
  /// What the live job has seen pass since the last message. With it, the playback is a stream that
  /// is caught up after that. Without, it ends.
  std::optional<Arrival> since;
};

/// `live` is a TransientSource, which decodes the messages and is never opened.
std::unique_ptr<Playback> make_playback(std::unique_ptr<Source> live, Tape tape);

/// The first chunk of a file.
Messages first_messages_in(const ArchiveFile& file);
void for_each_chunk_in(const ArchiveFile& file, const std::function<void(const Messages&)>& take);

}  // namespace millrace
