#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "data/batch.h"
#include "graph/rewritable.h"

namespace millrace {

/// The dead letters that a replay of a range replaces. A letter has no event time, so they go by
/// the positions of the records in the range. A record with no time goes with the one before it.
/// Safe on any thread.
class LetterRange {
 public:
  /// Letters from before `since` are of records that the replay does not read.
  LetterRange(Window times, Timestamp since) : times_(times), since_(since) {}

  /// Takes each source's rows in order. Throws PipelineError if they are too far out of order.
  void note(const Batch& rows);
  /// Takes letters of records that have been noted.
  Batch confine(const Batch& letters) const;
  Rewrite rewrite() const;

 private:
  /// Both ends count.
  struct Stretch {
    std::int64_t first;
    std::int64_t last;
  };

  bool holds(std::string_view source, std::int64_t position) const;

  Window times_;
  Timestamp since_;
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<Stretch>, std::less<>> stretches_;
  std::int64_t count_ = 0;
};

}  // namespace millrace
