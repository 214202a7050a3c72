#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "graph/graph.h"
#include "graph/letter_store.h"
#include "replay/letter_range.h"

namespace millrace {

/// The earliest event time that a window can still take at this watermark, or the end of time.
Timestamp first_open_time(const Graph& graph, Timestamp watermark);

/// A replay of a range rebuilds every open window, but leaves the dead letters outside the range.
/// So the same records must fail there as did before, or one would be in neither its window nor the
/// store, or in both. Safe on any thread.
class OpenWindows {
 public:
  /// `range` and `store` must outlive it.
  OpenWindows(Timestamp from, const LetterRange& range, const LetterStore& store)
      : from_(from), open_({from, kEndOfTime}, kBeginningOfTime), range_(range), store_(store) {}

  /// As LetterRange::note().
  void note(const Batch& rows) { open_.note(rows); }
  /// Takes all the letters that the replay makes.
  void note_letters(const Batch& letters);
  /// Throws PipelineError unless the store has letters of the same records.
  void check() const;

 private:
  using Places = std::set<std::pair<std::string, std::int64_t>>;

  void add_those_at_stake(const Batch& letters, Places& places) const;

  Timestamp from_;
  LetterRange open_;
  const LetterRange& range_;
  const LetterStore& store_;
  mutable std::mutex mutex_;
  Places failed_;
};

}  // namespace millrace
