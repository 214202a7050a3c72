#pragma once

#include <span>
#include <string>
#include <utility>

#include "graph/source.h"

namespace millrace {

// What a source or a sink can say about running on several machines, by implementing these too.

/// The partitions that one of `count` readers takes.
struct Share {
  int index = 0;
  int count = 1;

  bool has(PartitionId partition) const { return std::cmp_equal(partition % count, index); }
};

/// A source that several processes can read side by side. Any other has a single reader.
class Divisible {
 public:
  virtual ~Divisible() = default;

  /// Called before open(), which is given the snapshot of the whole source.
  virtual void keep_to(Share share) = 0;
  /// The snapshot of the whole source, from those of all its shares, in order.
  virtual std::string unite(std::span<const std::string> snapshots) const = 0;
};

/// A source or a sink that works on files, which every machine must therefore see.
class AtPath {
 public:
  virtual ~AtPath() = default;

  /// As the user gave it: a file, a folder, a glob, or "-". Empty if there is none after all.
  virtual std::string path() const = 0;
};

}  // namespace millrace
