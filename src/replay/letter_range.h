#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "data/batch.h"
#include "graph/letter_store.h"
#include "graph/rewritable.h"

namespace millrace {

struct RecordPlace {
  std::string_view source;
  std::int64_t position;
};

/// Where the record of each dead letter in a batch came from, if it has one.
class LetterPlaces {
 public:
  explicit LetterPlaces(const Batch& letters);

  std::optional<RecordPlace> operator[](RowId row) const;

 private:
  ArrayPtr sources_;
  ArrayPtr positions_;
};

/// The dead letters that a replay of a range replaces. A letter has no event time, so they go by
/// the positions of the records in the range. A record with no time goes with the one before it.
/// Safe on any thread.
class LetterRange {
 public:
  /// Letters from before `since` are of records that the replay does not read.
  LetterRange(Window times, Timestamp since) : times_(times), since_(since) {}

  /// Takes each source's rows in order. Throws PipelineError if they are too far out of order.
  void note(const Batch& rows);
  /// Takes a record that has been noted. Throws PipelineError if runs disagree on its position.
  bool holds(RecordPlace place) const;
  /// Takes letters of records that have been noted.
  Batch confine(const Batch& letters) const;
  /// Throws PipelineError if rewrite() might remove a letter outside the range. `store` is null if
  /// the letters cannot be read.
  void check(const LetterStore* store) const;
  Rewrite rewrite() const;

 private:
  /// Both ends count.
  struct Stretch {
    std::int64_t first;
    std::int64_t last;
  };

  using Stretches = std::vector<Stretch>;
  struct Noted {
    /// Positions begin again in each run of a pipe or a subscription.
    std::vector<Stretches> runs;
    std::int64_t last_position = 0;
  };

  Window times_;
  Timestamp since_;
  mutable std::mutex mutex_;
  std::map<std::string, Noted, std::less<>> sources_;
  std::int64_t count_ = 0;
};

}  // namespace millrace
