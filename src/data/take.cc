#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>

#include "data/batch.h"
#include "host/status.h"

namespace millrace {

ArrayPtr take(const ArrayPtr& array, std::span<const RowId> rows) {
  const arrow::UInt32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return must(arrow::compute::Take(*array, indices, arrow::compute::TakeOptions::NoBoundsCheck()));
}

}  // namespace millrace
