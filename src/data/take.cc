#include <cstring>
#include <limits>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>

#include "data/batch.h"
#include "host/status.h"

namespace millrace {
namespace {

/// Most selections leave out few rows, so this copies whole runs where Arrow would copy each value.
ArrayPtr take_text(const arrow::BinaryArray& texts, std::span<const RowId> rows) {
  const std::int32_t* const from = texts.raw_value_offsets();
  std::shared_ptr bounds = must(arrow::AllocateBuffer((rows.size() + 1) * sizeof(std::int32_t)));
  auto* const to = bounds->mutable_data_as<std::int32_t>();
  std::int64_t size = to[0] = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    to[i + 1] = static_cast<std::int32_t>(size += from[rows[i] + 1] - from[rows[i]]);
  }
  if (size > std::numeric_limits<std::int32_t>::max()) {
    must(arrow::Status::CapacityError("one batch has over 2 GiB of text in a field"));
  }
  std::shared_ptr bytes = must(arrow::AllocateBuffer(size));
  for (std::size_t first = 0, end = 0; size > 0 && first < rows.size(); first = end) {
    for (++end; end < rows.size() && rows[end] == rows[end - 1] + 1;) ++end;
    std::memcpy(bytes->mutable_data() + to[first], texts.raw_data() + from[rows[first]],
                to[end] - to[first]);
  }
  return arrow::MakeArray(
      arrow::ArrayData::Make(texts.type(), std::ssize(rows), {nullptr, bounds, bytes}, 0));
}

}  // namespace

ArrayPtr take(const ArrayPtr& array, std::span<const RowId> rows) {
  if (arrow::is_binary_like(array->type_id()) && array->null_count() == 0) {
    return take_text(static_cast<const arrow::BinaryArray&>(*array), rows);
  }
  const arrow::UInt32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  return must(arrow::compute::Take(*array, indices, arrow::compute::TakeOptions::NoBoundsCheck()));
}

}  // namespace millrace
