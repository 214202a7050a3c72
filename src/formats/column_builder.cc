#include "formats/column_builder.h"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>

#include "formats/numbers.h"
#include "formats/schema.h"
#include "host/status.h"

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
    case Kind::decimal: return sizeof(Int128);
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

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::Field> declared, std::size_t expected_rows)
    : declared_(std::move(declared)),
      type_(widened(declared_->type())),
      kind_(kind_of(*type_)),
      required_(!declared_->nullable()),
      holds_json_(declared_->type()->id() == arrow::Type::EXTENSION),
      values_((expected_rows + 1) * width_of(kind_)),
      text_(kind_ == Kind::text ? expected_rows * kExpectedTextBytes : 0) {
  if (has_offsets()) {
    const std::int32_t start = 0;
    values_.append(&start, sizeof start);
  }
  for (const auto& field : declared_->type()->fields()) {
    children_.emplace_back(field, expected_rows);
  }
}

void ColumnBuilder::append_null() {
  null_rows_.push_back(size_);
  switch (kind_) {
    case Kind::record:
      for (ColumnBuilder& child : children_) child.append_null();
      return end_record();
    case Kind::list: return end_list();
    case Kind::text:
    case Kind::bytes: return append(static_cast<std::int32_t>(text_.size()));
    case Kind::boolean: return append(false);
    case Kind::date: return append(std::int32_t{0});
    case Kind::decimal: return append(Int128{0});
    default: return append(std::int64_t{0});
  }
}

void ColumnBuilder::truncate(std::uint32_t rows) {
  size_ = std::min(size_, rows);
  while (!null_rows_.empty() && null_rows_.back() >= size_) null_rows_.pop_back();
  values_.truncate((size_ + (has_offsets() ? 1 : 0)) * width_of(kind_));
  const std::uint32_t inner = has_offsets() ? values_.values<std::int32_t>()[size_] : size_;
  if (kind_ == Kind::text || kind_ == Kind::bytes) text_.truncate(inner);
  for (ColumnBuilder& child : children_) child.truncate(inner);
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::finish() {
  arrow::BufferVector buffers{nullptr};
  if (!null_rows_.empty()) {
    buffers[0] = must(arrow::AllocateEmptyBitmap(size_));
    std::uint8_t* const valid = buffers[0]->mutable_data();
    arrow::bit_util::SetBitsTo(valid, 0, size_, true);
    for (const std::uint32_t row : null_rows_) arrow::bit_util::ClearBit(valid, row);
  }
  if (kind_ == Kind::boolean) {
    buffers.push_back(packed(values_.values<bool>(), size_));
  } else if (kind_ != Kind::record) {
    buffers.push_back(values_.finish());
  }
  if (kind_ == Kind::text || kind_ == Kind::bytes) buffers.push_back(text_.finish());
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) children.push_back(child.finish());
  return arrow::ArrayData::Make(type_, size_, std::move(buffers), std::move(children),
                                std::ssize(null_rows_));
}

}  // namespace millrace
