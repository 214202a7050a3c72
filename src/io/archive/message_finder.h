#pragma once

#include <cstdint>
#include <expected>
#include <map>
#include <string>
#include <utility>

#include "io/archive/archive_folder.h"
#include "io/messages/transient_source.h"

namespace millrace {

/// Finds in an archive the messages that some records came in. One thread at a time.
class MessageFinder {
 public:
  MessageFinder(const TransientSource& source, ArchiveFolder folder)
      : source_(source), folder_(std::move(folder)) {}

  /// A message for each of `records`, with that as its payload. See Recorder::reread().
  std::expected<Messages, std::string> find(const Origin& records, const Origin& originals);

 private:
  /// The least and the greatest position, by topic and partition.
  using Contents = std::map<std::string, std::pair<std::int64_t, std::int64_t>>;

  const TransientSource& source_;
  ArchiveFolder folder_;
  /// Of the files read so far, by path, so that a long retry reads the archive about once.
  std::map<std::string, Contents> contents_;
};

}  // namespace millrace
