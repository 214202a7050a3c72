#pragma once

#include "graph/operator.h"
#include "graph/shape.h"

namespace millrace {

/// Emits the rows that a step chose to keep.
///
/// Where a row replaces an earlier version, dropping it is not enough: that version may have got
/// through, and would stay in its table. Such a row goes on as a retraction.
class Sieve {
 public:
  explicit Sieve(const Shape& input);

  Shape output(Shape input) const;
  /// `kept` is an ascending subset of the batch's rows.
  void emit(const Batch& batch, Rows kept, Output& out, int port = 0) const;

 private:
  bool retracts_;
};

}  // namespace millrace
