#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "graph/sink.h"
#include "graph/source.h"
#include "millrace/bytes.h"

namespace millrace {

// Watermarks follow from a source's records and from what is here. None of it depends on the
// pipeline, so a mended one can be told what the live job was told, and draw its own conclusions.

/// A stretch of time in which the same partitions of a source held its watermark back.
struct Spell {
  /// Ascending.
  std::vector<PartitionId> active;
  bool unopened = false;
  /// How long it lasted, if all were idle.
  Duration idle{};
};

/// How a chunk came to the job.
struct Arrival {
  PartitionId partition = 0;
  Timestamp time;
  /// Since the chunk before.
  std::vector<Spell> spells;

  void add(const Spell& spell);
  void write(ByteWriter& out) const;
  static Arrival read(ByteReader& in);
};

/// How far a source's archive has got.
struct Recording {
  /// When the job began to read, which names its part of the archive. A replay keeps it.
  Timestamp run;
  /// The number of the next message.
  std::int64_t sequence = 0;
  /// What has passed since the last message.
  Arrival next;

  std::string bytes() const;
  static Recording of(std::string_view bytes);
};

/// The sink that keeps what a source delivered.
class Recorder : public Sink {
 public:
  virtual SchemaPtr schema() const = 0;
  /// A row for each message of a chunk that has its `first_position`. Safe beside any other call.
  virtual ColumnsPtr rows_of(const Decoded& chunk, const Recording& recording) const = 0;
  /// As Rereader::reread(), but with all else that the records' messages had, such as attributes
  /// and times. `originals` are the same records before any edit. One call at a time, beside any
  /// other.
  virtual std::expected<Decoded, std::string> reread(const Origin& records,
                                                     const Origin& originals) = 0;
};

/// What a Recorder counts in the ledger.
inline constexpr auto kArchivedBytes = "bytes in the archive";

/// A source that gives again what was recorded.
class Playback : public Source {
 public:
  /// How the chunk came that read() will give. Only while poll() says that one is ready.
  virtual const Arrival& next() const = 0;
};

}  // namespace millrace
