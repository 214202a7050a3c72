#include "sql/spread.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "base/invariant.h"
#include "host/status.h"

namespace millrace::sql {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

class Spreader {
 public:
  Spreader(std::span<const RowId> rows, std::int64_t length) : rows_(rows), length_(length) {}

  std::shared_ptr<arrow::ArrayData> column(const arrow::ArrayData& packed) const {
    invariant(packed.offset == 0 && packed.length == std::ssize(rows_), "one value for each row");
    auto data = packed.Copy();
    data->length = length_;
    data->null_count = arrow::kUnknownNullCount;
    data->buffers[0] = bits(packed.GetValues<std::uint8_t>(0));
    switch (kind_of(*packed.type)) {
      case Kind::boolean: data->buffers[1] = bits(packed.GetValues<std::uint8_t>(1)); break;
      case Kind::date: data->buffers[1] = values<4>(packed); break;
      case Kind::integer:
      case Kind::real:
      case Kind::time:
      case Kind::timestamp: data->buffers[1] = values<8>(packed); break;
      case Kind::decimal: data->buffers[1] = values<16>(packed); break;
      case Kind::text:
      case Kind::bytes:
      case Kind::list: data->buffers[1] = bounds(packed.GetValues<std::int32_t>(1)); break;
      case Kind::record:
        for (auto& field : data->child_data) field = column(*field);
    }
    return data;
  }

 private:
  /// Null stands for all ones.
  BufferPtr bits(const std::uint8_t* packed) const {
    BufferPtr buffer = must(arrow::AllocateEmptyBitmap(length_));
    std::uint8_t* out = buffer->mutable_data();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const bool bit = packed == nullptr || arrow::bit_util::GetBit(packed, i);
      out[rows_[i] / 8] |= static_cast<int>(bit) << (rows_[i] % 8);
    }
    return buffer;
  }

  template <std::size_t width>
  BufferPtr values(const arrow::ArrayData& packed) const {
    BufferPtr buffer = must(arrow::AllocateBuffer(length_ * width));
    std::uint8_t* out = buffer->mutable_data();
    std::memset(out, 0, buffer->size());
    const auto* in = packed.GetValues<std::uint8_t>(1);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      std::memcpy(out + rows_[i] * width, in + i * width, width);
    }
    return buffer;
  }

  BufferPtr bounds(const std::int32_t* packed) const {
    BufferPtr buffer = must(arrow::AllocateBuffer((length_ + 1) * sizeof(std::int32_t)));
    auto* out = buffer->mutable_data_as<std::int32_t>();
    std::size_t before = 0;
    for (std::int64_t row = 0; row <= length_; ++row) {
      out[row] = packed[before];
      if (before < rows_.size() && std::cmp_equal(rows_[before], row)) ++before;
    }
    return buffer;
  }

  std::span<const RowId> rows_;
  std::int64_t length_;
};

}  // namespace

ArrayPtr spread(const ArrayPtr& packed, std::span<const RowId> rows, std::int64_t length) {
  if (std::ssize(rows) == length) return packed;
  return arrow::MakeArray(Spreader(rows, length).column(*packed->data()));
}

}  // namespace millrace::sql
