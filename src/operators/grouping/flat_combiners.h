#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "data/batch.h"
#include "millrace/bytes.h"
#include "operators/grouping/combine.h"

namespace millrace {

using Word = std::uint64_t;

/// A combiner whose accumulator is a few words that start as zeros, so a group needs no allocation.
class FlatCombiner {
 public:
  virtual ~FlatCombiner() = default;

  virtual TypePtr result_type() const = 0;
  virtual std::size_t words() const = 0;

  /// Adds the value at each of `rows` to the accumulator at `offset` in the matching `groups`.
  virtual void add(const arrow::Array& values, std::span<const RowId> rows,
                   std::span<Word* const> groups, std::size_t offset) const = 0;
  virtual void merge(Word* into, const Word* from) const = 0;
  /// As Accumulator::extract.
  virtual void extract(const Word* accumulator, ByteWriter& out) const = 0;
};

/// Null if `fn` over that type has no flat form.
std::shared_ptr<const FlatCombiner> make_flat_combiner(CombineFn fn, const TypePtr& type);

}  // namespace millrace
