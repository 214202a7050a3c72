#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/dead_letters.h"
#include "millrace/bytes.h"

namespace millrace {

/// What a Combiner knows about one key in one window.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// `other` is of the same combiner, and stays as it is.
  virtual void merge(const Accumulator& other) = 0;
  /// Writes the result as a RowEncoder writes one value of the combiner's type. An exception makes
  /// a dead letter of the pane.
  virtual void extract(ByteWriter& out) const = 0;

  virtual void encode(ByteWriter& out) const = 0;
  /// Called on a new accumulator. It must read exactly what encode() wrote.
  virtual void decode(ByteReader& in) = 0;
  /// Roughly, itself included.
  virtual std::size_t memory() const = 0;
};

/// Reduces many values to one, as Beam's CombineFn does. All threads share it. Values may be added
/// to several accumulators that are merged later.
class Combiner {
 public:
  /// Some rows of a batch, each on its way to an accumulator.
  struct Input {
    const Batch& batch;
    /// The aggregated field, or each whole row as a record.
    const arrow::Array& values;
    std::span<const RowId> rows;
    /// One for each of `rows`.
    std::span<Accumulator* const> accumulators;
  };

  virtual ~Combiner() = default;

  virtual TypePtr result_type() const = 0;
  /// Names the encoding of its accumulators. State stored under another name is refused.
  virtual std::string describe() const = 0;

  virtual std::unique_ptr<Accumulator> create() const = 0;
  /// A row that cannot be added goes to `failures`, and leaves its accumulator as it was.
  virtual void add(const Input& input, std::vector<Rejection>& failures) const = 0;
};

}  // namespace millrace
