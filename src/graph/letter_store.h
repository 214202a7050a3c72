#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "data/batch.h"

namespace millrace {

class Graph;

/// A hash of all that a dead letter holds, its time included. Only identical letters share one.
using LetterId = std::uint64_t;

/// One for each row of `letters`, which are in the shape of dead_letter_schema().
std::vector<LetterId> letter_ids(const arrow::RecordBatch& letters);

/// The rows of `letters` that are among `ids`, which are sorted.
Rows letters_among(const arrow::RecordBatch& letters, std::span<const LetterId> ids);

/// What a Sink also is if the dead letters that it has committed can be read back and removed. The
/// sink need not be open, and its target need not exist.
class LetterStore {
 public:
  using OnLetters = std::function<void(const ColumnsPtr&)>;

  virtual ~LetterStore() = default;

  /// Hands them over oldest first, in the shape of dead_letter_schema(). Safe on any thread.
  virtual void read_letters(const OnLetters& on_letters) const = 0;

  /// Durably removes those that are still there. It is called as Destination::commit() is, with
  /// `ids` sorted. With none, on any thread, it only checks that it would be allowed to.
  virtual void remove_letters(std::span<const LetterId> ids) const = 0;
};

/// That of the graph's sink for dead letters, or null.
const LetterStore* letter_store_of(const Graph& graph);

}  // namespace millrace
