#include "data/column_builder.h"

#include <algorithm>
#include <limits>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/util/basic_decimal.h>
#include <arrow/util/bit_util.h>

#include "host/status.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

constexpr std::size_t kExpectedTextBytes = 16;

std::size_t width_of(Kind kind) {
  switch (kind) {
    case Kind::record: return 0;
    case Kind::boolean: return sizeof(bool);
    case Kind::text:
    case Kind::bytes:
    case Kind::list:
    case Kind::date: return sizeof(std::int32_t);
    case Kind::decimal: return sizeof(arrow::BasicDecimal128);
    default: return sizeof(std::int64_t);
  }
}

std::shared_ptr<arrow::Buffer> packed(const bool* values, std::uint32_t count) {
  std::shared_ptr<arrow::Buffer> bitmap = must(arrow::AllocateEmptyBitmap(count));
  std::uint8_t* const bits = bitmap->mutable_data();
  for (std::uint32_t i = 0; i < count; ++i) bits[i / 8] |= values[i] << (i % 8);
  return bitmap;
}

}  // namespace

GrowingBuffer::GrowingBuffer(std::size_t expected)
    : buffer_(must(arrow::AllocateResizableBuffer(static_cast<std::int64_t>(expected)))),
      begin_(buffer_->mutable_data_as<char>()),
      end_(begin_),
      limit_(begin_ + expected) {}

void GrowingBuffer::grow(std::size_t count) {
  const std::size_t used = size();
  must(buffer_->Resize(static_cast<std::int64_t>(2 * used + count + 64)));
  begin_ = buffer_->mutable_data_as<char>();
  end_ = begin_ + used;
  limit_ = begin_ + buffer_->size();
}

std::shared_ptr<arrow::Buffer> GrowingBuffer::finish() {
  must(buffer_->Resize(static_cast<std::int64_t>(size()), /*shrink_to_fit=*/false));
  return std::move(buffer_);
}

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::Field> declared, TypePtr stored,
                             std::size_t expected_rows)
    : declared_(std::move(declared)),
      type_(std::move(stored)),
      kind_(kind_of(*type_)),
      required_(!declared_->nullable()),
      holds_json_(declared_->type()->id() == arrow::Type::EXTENSION) {
  if (kind_ != Kind::record) values_ = GrowingBuffer((expected_rows + 1) * width_of(kind_));
  if (has_bytes()) text_ = GrowingBuffer(expected_rows * kExpectedTextBytes);
  if (has_offsets()) {
    const std::int32_t start = 0;
    values_.append(&start, sizeof start);
  }
  const arrow::DataType& parent = *declared_->type();
  children_.reserve(parent.num_fields());
  for (int index = 0; index < parent.num_fields(); ++index) {
    children_.emplace_back(parent.field(index), type_->field(index)->type(), expected_rows);
  }
}

ColumnBuilder::ColumnBuilder(const std::shared_ptr<arrow::Field>& field, std::size_t expected_rows)
    : ColumnBuilder(field, field->type(), expected_rows) {}

void ColumnBuilder::append_blank() {
  switch (kind_) {
    case Kind::record:
      for (ColumnBuilder& child : children_) child.append_blank();
      return end_record();
    case Kind::list: return end_list();
    case Kind::text:
    case Kind::bytes: return append(static_cast<std::int32_t>(text_.size()));
    case Kind::boolean: return append(false);
    case Kind::date: return append(std::int32_t{0});
    case Kind::decimal: return append(arrow::BasicDecimal128());
    default: return append(std::int64_t{0});
  }
}

void ColumnBuilder::truncate(std::uint32_t rows) {
  size_ = std::min(size_, rows);
  while (!null_rows_.empty() && null_rows_.back() >= size_) null_rows_.pop_back();
  values_.truncate((size_ + (has_offsets() ? 1 : 0)) * width_of(kind_));
  const std::uint32_t inner = has_offsets() ? values_.values<std::int32_t>()[size_] : size_;
  if (has_bytes()) text_.truncate(inner);
  for (ColumnBuilder& child : children_) child.truncate(inner);
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::finish_within(
    const std::shared_ptr<arrow::Buffer>& record_validity) {
  if (std::cmp_greater(text_.size(), std::numeric_limits<std::int32_t>::max())) {
    throw JobError("one batch has over 2 GiB of text in a field, which is the limit.");
  }
  arrow::BufferVector buffers;
  buffers.reserve(3);
  buffers.push_back(record_validity);
  if (!null_rows_.empty()) {
    buffers[0] = must(arrow::AllocateEmptyBitmap(size_));
    std::uint8_t* const valid = buffers[0]->mutable_data();
    if (record_validity) {
      std::memcpy(valid, record_validity->data(), arrow::bit_util::BytesForBits(size_));
    } else {
      arrow::bit_util::SetBitsTo(valid, 0, size_, true);
    }
    for (const std::uint32_t row : null_rows_) arrow::bit_util::ClearBit(valid, row);
  }
  if (kind_ == Kind::boolean) {
    buffers.push_back(packed(values_.values<bool>(), size_));
  } else if (kind_ != Kind::record) {
    buffers.push_back(values_.finish());
  }
  if (has_bytes()) buffers.push_back(text_.finish());
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) {
    children.push_back(child.finish_within(kind_ == Kind::record ? buffers[0] : nullptr));
  }
  return arrow::ArrayData::Make(type_, size_, std::move(buffers), std::move(children));
}

}  // namespace millrace
