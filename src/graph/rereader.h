#pragma once

#include <expected>
#include <string>

#include "graph/source.h"

namespace millrace {

/// What a Source also is if it can decode its records again from the bytes that their dead letters
/// keep. Any thread may call it, whether the source is open or not.
class Rereader {
 public:
  virtual ~Rereader() = default;

  /// Whether `source`, the `Origin::source` of some record, is one of its files or partitions.
  virtual bool reads(const std::string& source) const = 0;

  /// Decodes them as the source now would, or says what else it would need. The records are padded
  /// as a Decoder wants them. `event_times` stays empty if the times are not to be had.
  virtual std::expected<Decoded, std::string> reread(Origin records) const = 0;
};

}  // namespace millrace
