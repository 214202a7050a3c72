#pragma once

#include <cstdint>
#include <memory>

#include "data/batch.h"

namespace millrace {

/// Begins each batch in a spool. docs/state-format.md specifies the rest.
struct FrameHead {
  /// Of every later byte of the frame.
  std::uint64_t checksum;
  /// Of the whole frame.
  std::uint32_t size;
  std::uint32_t rows;
};

/// The batch's selected rows as one frame.
std::shared_ptr<arrow::Buffer> pack_frame(const Batch& batch);

/// Null if the checksum is wrong. The rows point into `frame`.
ColumnsPtr unpack_frame(const std::shared_ptr<arrow::Buffer>& frame, const SchemaPtr& schema);

}  // namespace millrace
